"""CelebA's aligned faces, for non-commercial research and education: import all or some.

python data_scripts/celeba.py ZIP_OR_FOLDER
"""

import sys

from cogan_lib.cli import main

if __name__ == "__main__":
    sys.argv[1:1] = ["data", "celeba"]
    main()
