"""Finds clang, HIP's headers and libclc. Only the environment chooses them."""

import os
from collections.abc import Iterable

from ptxbuild.core.base.paths import program_on_path
from ptxbuild.core.config import rocm

INSTALL_CLANG = "install clang 22 (`clang-22` on Debian) or ROCm, or name one in PTXBUILD_CLANG"
INSTALL_HIP = "install ROCm or Debian's `libamdhip64-dev`, or set HIP_PATH"
INSTALL_LIBCLC = "install libclc (`libclc-22` on Debian), or name its folder in PTXBUILD_LIBCLC"

_HIP_HEADER = "include/hip/hip_runtime.h"
_LIBCLC = "nvptx64--nvidiacl.bc"


def clang_path() -> str | None:
    """clang 22 if it is there, since its IR is the one that our LLVM reads."""
    if (named := os.environ.get("PTXBUILD_CLANG")) is not None:
        return program_on_path(named) if named else None
    of_rocm = (os.path.join(root, "llvm", "bin", "clang") for root in rocm.roots())
    return next(filter(None, map(program_on_path, ["clang-22", *of_rocm, "clang"])), None)


def hip_root() -> str | None:
    """The folder whose `include` has HIP's headers."""
    return _first_with(_HIP_HEADER, _named("HIP_PATH") or [*rocm.roots(), "/usr"])


def libclc_path(clang: str) -> str | None:
    """The library with OpenCL's built-in functions for NVIDIA."""
    prefixes = (os.path.dirname(os.path.dirname(os.path.realpath(clang))), "/usr")
    usual = (f"{prefix}/{part}/clc" for prefix in prefixes for part in ("lib", "lib64", "share"))
    folder = _first_with(_LIBCLC, _named("PTXBUILD_LIBCLC") or usual)
    return folder and os.path.join(folder, _LIBCLC)


def _named(variable: str) -> list[str]:
    return [os.path.abspath(value)] if (value := os.environ.get(variable)) else []


def _first_with(name: str, folders: Iterable[str]) -> str | None:
    return next((each for each in folders if os.path.isfile(os.path.join(each, name))), None)
