"""The file in which the CMake module hands `compile` its folders, macros and standard."""

import os
import re
from argparse import Namespace

from ptxbuild.buildtool.exits import UsageError
from ptxbuild.buildtool.request import Request, read_request
from ptxbuild.core.base.source import read_bytes
from ptxbuild.core.config.cuda_settings import CudaSettings


def read_cmake_request(arguments: Namespace) -> Request:
    """What the command line asks for, on top of the file that `--cmake-arguments` names."""
    lines = re.split(r"\r?\n", os.fsdecode(read_bytes(arguments.cmake_arguments)))
    try:
        folders, macros, standards, _ = map(_items, lines)
    except ValueError:
        message = "is not three lines; does a folder or a definition have a line break?"
        raise UsageError(f"`{arguments.cmake_arguments}` {message}") from None
    # CMake lets a definition start with its option.
    macros = [macro.removeprefix("-D") for macro in macros]
    include, define = folders + (arguments.include or []), macros + (arguments.define or [])
    request = read_request(Namespace(**vars(arguments) | {"include": include, "define": define}))
    standard = CudaSettings.parse({"std": f"c++{standards[0]}"} if standards else {})
    return request._replace(cuda=request.cuda.over(standard))


def _items(cmake_list: str) -> list[str]:
    return [item.replace("\\;", ";") for item in re.split(r"(?<!\\);", cmake_list) if item]
