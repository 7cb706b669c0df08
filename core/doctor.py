"""Tells which compilers and tools were found, and whether they run."""

from contextlib import closing

from ptxbuild.core.config import rocm, toolkit
from ptxbuild.core.runtime.limits import Limits
from ptxbuild.core.tools.clang import installation
from ptxbuild.core.tools.code_objects import find_assembler
from ptxbuild.core.tools.llvm.jobs import Identify, JobError
from ptxbuild.core.tools.llvm.workers import WorkerPool
from ptxbuild.core.tools.versions import banner, release


def describe_llvm(limits: Limits) -> tuple[str, bool]:
    """Its version or what is wrong with it, and whether it runs."""
    with closing(WorkerPool(1, limits)) as pool:
        try:
            return pool.run(Identify()), True
        except JobError as error:
            return f"does not start: {error.reason.splitlines()[-1]}", False


def describe_toolkit() -> dict[str, str]:
    found = {
        "libdevice": toolkit.libdevice_path(),
        "ptxas": _describe(toolkit.ptxas_path()),
        "nvcc": _describe(toolkit.nvcc_path()),
        "nvdisasm": _describe(toolkit.nvdisasm_path()),
    }
    if warning := toolkit.cuda_home_warning():
        found["warning"] = warning
    return {name: text or f"not found; {toolkit.INSTALL_ADVICE}" for name, text in found.items()}


def describe_clang() -> dict[str, str]:
    """clang, and what it needs for HIP and OpenCL C."""
    if (clang := installation.clang_path()) is None:
        return {"clang": f"not found; {installation.INSTALL_CLANG}"}
    try:
        found = f"{''.join(banner(clang).splitlines()[:1])} ({clang})"
    except OSError as error:
        found = f"{clang} does not run: {error}"
    parts = {
        "HIP": (installation.hip_root(), installation.INSTALL_HIP),
        "libclc": (installation.libclc_path(clang), installation.INSTALL_LIBCLC),
    }
    return {"clang": found} | _paths_or_advice(parts)


def describe_amd() -> dict[str, str]:
    assembler = rocm.assembler_path()
    if assembler and not find_assembler():
        assembler += f" is too old, or lacks AMD's GPUs; {rocm.ASSEMBLER_ADVICE}"
    parts = {
        "llvm-mc": (assembler, rocm.ASSEMBLER_ADVICE),
        "ld.lld": (rocm.linker_path(), rocm.LINKER_ADVICE),
        "ROCm libs": (rocm.device_library_folder(), rocm.LIBRARIES_ADVICE),
    }
    return _paths_or_advice(parts)


def _paths_or_advice(parts: dict[str, tuple[str | None, str]]) -> dict[str, str]:
    return {name: path or f"not found; {advice}" for name, (path, advice) in parts.items()}


def _describe(program: str | None) -> str | None:
    if program is None:
        return None
    try:
        version = release(banner(program))
    except OSError as error:
        return f"{program} does not run: {error}"
    return f"{'.'.join(map(str, version)) if any(version) else 'unknown version'} ({program})"
