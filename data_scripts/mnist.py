"""MNIST's 60,000 training digits: download 10 MB, or import your copy.

python data_scripts/mnist.py [FOLDER_OR_ARCHIVE]
"""

import sys

from cogan_lib.cli import main

if __name__ == "__main__":
    sys.argv[1:1] = ["data", "mnist"]
    main()
