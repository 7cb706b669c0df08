"""`ptxbuild cmake`: prints the path of the CMake module."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from ptxbuild.buildtool.exits import Exit, UsageError
from ptxbuild.core.config.toolkit import INSTALL_ADVICE, ptxas_path
from ptxbuild.core.file_settings import usable_archs


def run(arguments: Namespace) -> int:
    if arguments.list_archs:
        print(*_archs_in(arguments.list_archs), sep="\n")
        return Exit.SUCCESS
    module = Path(__file__).parents[1] / "cmake" / "ptxbuild.cmake"
    sys.stdout.buffer.write(os.fsencode(module.as_posix()) + b"\n")
    return Exit.SUCCESS


def _archs_in(group: str) -> tuple[str, ...]:
    """The toolkit's architectures that `all` or `all-major` stands for, oldest first."""
    if ptxas_path() is None:
        raise UsageError(f"listing the GPUs needs ptxas, and none was found; {INSTALL_ADVICE}")
    return usable_archs([group]).usable
