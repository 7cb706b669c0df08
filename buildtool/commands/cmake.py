"""`ptxbuild cmake`: prints the path of the CMake module."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from ptxbuild.buildtool.exits import Exit, UsageError
from ptxbuild.core.config.toolkit import INSTALL_ADVICE
from ptxbuild.core.targets.nvptx import ARCHITECTURES


def run(arguments: Namespace) -> int:
    if arguments.list_archs:
        print(*_plain_archs(), sep="\n")
        return Exit.SUCCESS
    module = Path(__file__).parents[1] / "cmake" / "ptxbuild.cmake"
    sys.stdout.buffer.write(os.fsencode(module.as_posix()) + b"\n")
    return Exit.SUCCESS


def _plain_archs() -> list[str]:
    """Those that the toolkit and we both know, oldest first, without the `a` and `f` kinds."""
    from ptxbuild.core.workspace import find_ptxas  # Slow to import.

    if (ptxas := find_ptxas()) is None:
        raise UsageError(f"listing the GPUs needs ptxas, and none was found; {INSTALL_ADVICE}")
    return [arch for arch in ARCHITECTURES if arch in ptxas.archs and arch[-1].isdigit()]
