"""`python -m ptxbuild.buildtool`."""

import sys

from ptxbuild.buildtool.cli import main

if __name__ == "__main__":
    sys.exit(main())
