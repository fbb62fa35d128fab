"""`python -m cogan_lib` is `cogan`."""

from cogan_lib.cli import main

main()
