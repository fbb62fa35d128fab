"""ModelNet, for academic research: download ModelNet40 (2 GB), or import it or ModelNet10.

python data_scripts/modelnet.py [ZIP_OR_FOLDER]
"""

import sys

from cogan_lib.cli import main

if __name__ == "__main__":
    sys.argv[1:1] = ["data", "modelnet"]
    main()
