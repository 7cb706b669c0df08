"""Finds NVIDIA's tools: in a toolkit that the user names, the `cuda` extra, or an installed one.

Only the environment chooses them, never a project's files.
"""

import os
import sys
from collections.abc import Iterator

from ptxbuild.core.base.paths import program_folders

INSTALL_ADVICE = "install ptxbuild with its `cuda` extra, or set CUDA_HOME to a CUDA toolkit"

_EXECUTABLE_SUFFIX = ".exe" if sys.platform == "win32" else ""
_NVCC = os.path.join("bin", "nvcc" + _EXECUTABLE_SUFFIX)
_PTXAS = os.path.join("bin", "ptxas" + _EXECUTABLE_SUFFIX)
_FATBINARY = os.path.join("bin", "fatbinary" + _EXECUTABLE_SUFFIX)
_NVDISASM = os.path.join("bin", "nvdisasm" + _EXECUTABLE_SUFFIX)
_LIBDEVICE = os.path.join("nvvm", "libdevice", "libdevice.10.bc")


def libdevice_path() -> str | None:
    return _find(_LIBDEVICE)


def ptxas_path() -> str | None:
    return _find(_PTXAS)


def nvcc_path() -> str | None:
    return _find(_NVCC)


def fatbinary_path() -> str | None:
    return _find(_FATBINARY)


def nvdisasm_path() -> str | None:
    return _find(_NVDISASM)


def package_folders() -> list[str]:
    """Where wheels are installed. A relative entry would let the current folder supply one."""
    return list(filter(os.path.isabs, sys.path))


def cuda_home_warning() -> str | None:
    """A sentence on the tools that come from elsewhere because CUDA_HOME lacks them, if any do."""
    if (home := _named_root()) is None:
        return None
    lacking = (t for t in (_NVCC, _PTXAS, _LIBDEVICE) if not os.path.isfile(os.path.join(home, t)))
    found = {tool: path.removesuffix(tool) for tool in lacking if (path := _find(tool))}
    if not found:
        return None
    names = " or ".join(os.path.basename(tool).partition(".")[0] for tool in found)
    fault = f"has no {names}" if os.path.isdir(home) else "is not a folder"
    others = " and ".join(dict.fromkeys(map(os.path.normpath, found.values())))
    return f"CUDA_HOME names {home}, which {fault}; using {others} instead"


def _find(tool: str) -> str | None:
    candidates = (os.path.join(root, tool) for root in _roots())
    return next(filter(os.path.isfile, candidates), None)


def _roots() -> Iterator[str]:
    if (only := os.environ.get("PTXBUILD_CUDA_HOME")) is not None:
        yield from [os.path.abspath(only)] if only else []
        return
    yield from filter(None, [_named_root()])
    # The toolkit that supplies nvcc goes first, so that its parts stay together.
    yield from (root for root in _unnamed_roots() if os.path.isfile(os.path.join(root, _NVCC)))
    yield from _unnamed_roots()


def _named_root() -> str | None:
    home = None if "PTXBUILD_CUDA_HOME" in os.environ else os.environ.get("CUDA_HOME")
    return os.path.abspath(home) if home else None


def _unnamed_roots() -> Iterator[str]:
    for folder in package_folders():
        yield os.path.join(folder, "nvidia", "cu13")
    if installed := os.environ.get("CUDA_PATH"):  # Installers set it, so it tells of no choice.
        yield os.path.abspath(installed)
    for folder in program_folders():
        for tool in (_NVCC, _PTXAS):
            program = os.path.join(folder, os.path.basename(tool))
            if os.path.isfile(program):
                yield os.path.dirname(os.path.dirname(os.path.realpath(program)))
    yield from ("/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda")
