"""`ptxbuild cmake`: prints the path of the CMake module."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from ptxbuild.buildtool.exits import Exit


def run(arguments: Namespace) -> int:
    module = Path(__file__).parents[1] / "cmake" / "ptxbuild.cmake"
    sys.stdout.buffer.write(os.fsencode(module.as_posix()) + b"\n")
    return Exit.SUCCESS
