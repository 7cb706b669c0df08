"""Finds NVIDIA's tools: in a toolkit that the user names, the `cuda` extra, or an installed one.

Only the environment chooses them, never a project's files.
"""

import os
import sys
from collections.abc import Iterator

INSTALL_ADVICE = "install ptxbuild with its `cuda` extra, or set CUDA_HOME to a CUDA toolkit"

_EXECUTABLE_SUFFIX = ".exe" if sys.platform == "win32" else ""


def libdevice_path() -> str | None:
    return _find(os.path.join("nvvm", "libdevice", "libdevice.10.bc"))


def ptxas_path() -> str | None:
    return _find(os.path.join("bin", "ptxas" + _EXECUTABLE_SUFFIX))


def nvcc_path() -> str | None:
    return _find(os.path.join("bin", "nvcc" + _EXECUTABLE_SUFFIX))


def _find(relative_path: str) -> str | None:
    candidates = (os.path.join(root, relative_path) for root in _roots())
    return next(filter(os.path.isfile, candidates), None)


def _roots() -> Iterator[str]:
    if (only := os.environ.get("PTXBUILD_CUDA_HOME")) is not None:
        yield from filter(None, [only])
        return
    # Relative entries of either path would let the current folder supply a program.
    for folder in filter(os.path.isabs, sys.path):
        yield os.path.join(folder, "nvidia", "cu13")
    yield from filter(None, map(os.environ.get, ("CUDA_HOME", "CUDA_PATH")))
    for folder in filter(os.path.isabs, os.get_exec_path()):
        for tool in ("nvcc", "ptxas"):
            program = os.path.join(folder, tool + _EXECUTABLE_SUFFIX)
            if os.path.isfile(program):
                yield os.path.dirname(os.path.dirname(os.path.realpath(program)))
    yield from ("/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda")
