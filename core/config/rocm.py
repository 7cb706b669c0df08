"""Finds ROCm's device libraries, and LLVM's assembler and linker.

Only the environment chooses them, never a project's files.
"""

import os
from collections.abc import Iterator

from ptxbuild.core.base.paths import program_folders

LIBRARIES_ADVICE = "install ROCm or conda-forge's `rocm-device-libs`, or set HIP_DEVICE_LIB_PATH"
ASSEMBLER_ADVICE = "install `llvm-mc` of LLVM 22 or newer (`llvm-22` on Debian)"
LINKER_ADVICE = "install `ld.lld` (`lld-22` on Debian)"

DEVICE_LIBRARIES = ("ockl.bc", "ocml.bc")  # The first uses the second.

_EXECUTABLE_SUFFIX = ".exe" if os.name == "nt" else ""


def device_library_folder() -> str | None:
    """The folder with `ocml.bc` and the rest."""
    for folder in _library_folders():
        if all(os.path.isfile(os.path.join(folder, name)) for name in DEVICE_LIBRARIES):
            return folder
    return None


def assembler_path() -> str | None:
    return _find_program("llvm-mc")


def linker_path() -> str | None:
    return _find_program("ld.lld")


def _library_folders() -> Iterator[str]:
    if (only := os.environ.get("HIP_DEVICE_LIB_PATH")) is not None:
        yield from [os.path.abspath(only)] if only else []
        return
    for root in roots():
        yield from (f"{root}/amdgcn/bitcode", f"{root}/lib/amdgcn/bitcode")
    yield "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"
    # Newer packages put them among clang's own files.
    for llvm in (*(f"{root}/lib/llvm" for root in roots()), "/usr/lib/llvm-22"):
        versions = os.listdir(clang) if os.path.isdir(clang := f"{llvm}/lib/clang") else []
        for version in sorted(versions, reverse=True):
            yield from (f"{clang}/{version}/{lib}amdgcn/bitcode" for lib in ("lib/", ""))


def _find_program(name: str) -> str | None:
    if (only := os.environ.get("PTXBUILD_LLVM_BIN")) is not None:
        folders = [os.path.abspath(only)] if only else []
    else:
        folders = program_folders()
        folders += (os.path.join(root, "llvm", "bin") for root in roots())
    spellings = (f"{name}-22{_EXECUTABLE_SUFFIX}", name + _EXECUTABLE_SUFFIX)
    candidates = (os.path.join(folder, each) for each in spellings for folder in folders)
    return next(filter(os.path.isfile, candidates), None)


def roots() -> list[str]:
    """Where ROCm may be installed."""
    named = filter(None, map(os.environ.get, ("ROCM_PATH", "CONDA_PREFIX")))
    return [*map(os.path.abspath, named), "/opt/rocm"]
