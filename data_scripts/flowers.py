"""TensorFlow's 3,670 flower photos (CC BY 2.0): download 229 MB, or import your copy.

python data_scripts/flowers.py [ARCHIVE_OR_FOLDER]
"""

import sys

from cogan_lib.cli import main

if __name__ == "__main__":
    sys.argv[1:1] = ["data", "flowers"]
    main()
