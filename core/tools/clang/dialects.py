"""The options and libraries with which clang compiles each language for each vendor."""

import os
import re
from enum import StrEnum
from typing import NamedTuple

from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.base.source import saved_text
from ptxbuild.core.config import rocm
from ptxbuild.core.targets import amdgpu, nvptx
from ptxbuild.core.targets.target import Target, Vendor
from ptxbuild.core.tools.clang import installation


class ClangUnavailableError(Exception):
    """clang or something that it needs is missing. The message says what to install."""


class Dialect(StrEnum):
    """A language, as clang's `-x` names it."""

    HIP = "hip"
    OPENCL = "cl"

    @property
    def vendors(self) -> tuple[Vendor, ...]:
        return (Vendor.AMD,) if self is Dialect.HIP else tuple(Vendor)

    @property
    def opt_level(self) -> int:
        """The usual level: hipcc's, or clang's own for OpenCL."""
        return 3 if self is Dialect.HIP else 2

    def triple(self, vendor: Vendor) -> str:
        return amdgpu.KERNEL_TRIPLE if vendor is Vendor.AMD else "nvptx64-nvidia-nvcl"


class Platform(NamedTuple):
    """What is installed for one dialect and vendor."""

    dialect: Dialect
    libraries: tuple[str, ...]  # The bitcode that clang may link.
    hip_root: str = ""

    def arguments(self, target: Target, path: str) -> list[str]:
        """The options for a source whose path from its project's root is `path`."""
        common = ["-x", self.dialect, f"-O{target.opt_level}"]
        if target.vendor is Vendor.NVIDIA:
            return [*common, *self._for_nvidia(target)]
        common.append(f"--rocm-device-lib-path={os.path.dirname(self.libraries[0])}")
        if not self._library("oclc_abi_version_600.bc"):  # ROCm before 6.3.
            common.append("-mcode-object-version=5")
        if self.dialect is Dialect.OPENCL:
            return [*common, f"--target={target.triple}", f"-mcpu={target.arch}"]
        return [*common, *self._for_hip(target, path)]

    def _for_nvidia(self, target: Target) -> list[str]:
        # Left to itself, clang takes the PTX version of whichever CUDA toolkit is installed.
        version = target.ptx_version or nvptx.ARCHITECTURES[target.arch]
        return [
            f"--target={target.triple}",
            f"-march={target.arch}",
            f"--cuda-feature=+ptx{version}",
            *_linking(self.libraries[0]),
            "-Wno-linker-warnings",  # libclc spells the triple in another way.
        ]

    def _for_hip(self, target: Target, path: str) -> list[str]:
        arguments = [
            "--offload-device-only",
            f"--offload-arch={target.arch}",
            f"--rocm-path={self.hip_root}",
            f"--hip-path={self.hip_root}",
            f"-cuid={digest(path)}",  # By default it comes from the absolute path.
        ]
        version = saved_text(os.path.join(self.hip_root, "include", "hip", "hip_version.h"))
        if re.search(r"HIP_VERSION_MAJOR [1-6]\b", version):  # They need what clang has dropped.
            lanes = 32 if target.arch.startswith("gfx1") else 64
            arguments.append(f"-D__AMDGCN_WAVEFRONT_SIZE={lanes}")
            arguments += _linking(fences) if (fences := self._library("hip.bc")) else ()
        return arguments

    def _library(self, name: str) -> str | None:
        return next((each for each in self.libraries if os.path.basename(each) == name), None)


def _linking(library: str) -> list[str]:
    return ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", library]


def find_platform(clang: str, dialect: Dialect, vendor: Vendor) -> Platform:
    """Raises ClangUnavailableError, which names all that is missing."""
    if vendor is Vendor.NVIDIA:
        if libclc := installation.libclc_path(clang):
            return Platform(dialect, (libclc,))
        lack = "OpenCL's built-in functions for NVIDIA were not found"
        raise ClangUnavailableError(f"{lack}; {installation.INSTALL_LIBCLC}")
    folder, lacks = rocm.device_library_folder(), []
    root = installation.hip_root() if dialect is Dialect.HIP else ""
    if root is None:
        lacks.append(f"HIP's headers were not found; {installation.INSTALL_HIP}")
    if folder is None:
        advice = rocm.LIBRARIES_ADVICE
        lacks.append(f"ROCm's device libraries were not found; {advice}")
    if root is None or folder is None:
        raise ClangUnavailableError(". ".join(lacks))
    names = sorted(name for name in os.listdir(folder) if name.endswith(".bc"))
    return Platform(dialect, tuple(os.path.join(folder, name) for name in names), root)
