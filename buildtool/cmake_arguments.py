"""The file in which the CMake module hands `compile` a target, as a CMake list on each line."""

import os
import re
from argparse import Namespace

from ptxbuild.buildtool.compile_group import Group, jobs_for
from ptxbuild.buildtool.exits import UsageError
from ptxbuild.buildtool.request import Request, read_request
from ptxbuild.core.base.source import read_bytes
from ptxbuild.core.config.cuda_settings import CudaSettings
from ptxbuild.core.targets.target import Vendor, vendor_of_arch


def read_cmake_group(arguments: Namespace) -> Group:
    """What the command line asks for, on top of the file that it names in place of a source."""
    file = arguments.paths[0]
    lines = re.split(r"\r?\n", os.fsdecode(read_bytes(file)))
    try:
        folders, macros, standards, archs, sources, outputs, watched, _ = map(_items, lines)
    except ValueError:
        message = "is not seven lines; does a path or a definition have a line break?"
        raise UsageError(f"`{file}` {message}") from None
    # CMake lets a definition start with its option.
    macros = [macro.removeprefix("-D") for macro in macros]
    given = vars(arguments) | {
        "paths": sources,
        "include": folders + (arguments.include or []),
        "define": macros + (arguments.define or []),
    }
    standard = CudaSettings.parse({"std": f"c++{standards[0]}"} if standards else {})

    def request_with(**changes: object) -> Request:
        request = read_request(Namespace(**given | changes))
        return request._replace(cuda=request.cuda.over(standard))

    requests = [
        request_with(
            arch=[*(arguments.arch or ()), arch],
            cubin=arguments.cubin and vendor_of_arch(arch) is Vendor.NVIDIA,
        )
        for arch in archs
    ]
    jobs = jobs_for(requests or [request_with()], outputs)
    return Group(jobs, arguments.stamp, arguments.depfile, (os.path.abspath(file), *watched))


def _items(cmake_list: str) -> list[str]:
    return [item.replace("\\;", ";") for item in re.split(r"(?<!\\);", cmake_list) if item]
