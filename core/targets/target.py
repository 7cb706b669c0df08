"""Everything that LLVM must know to generate code for one GPU."""

import re
from enum import StrEnum
from typing import NamedTuple

from ptxbuild.core.targets import amdgpu, nvptx


class Vendor(StrEnum):
    NVIDIA = "NVIDIA"
    AMD = "AMD"


class Target(NamedTuple):
    """One GPU, with the options that shape its code."""

    triple: str
    arch: str  # For AMD, a target ID such as `gfx90a:xnack+`.
    ptx_version: int = 0  # 0 for AMD.
    opt_level: int = 2
    optimize_ir: bool = False
    short_pointers: bool = False  # Shared, constant and local pointers have 32 bits.
    amd_features: str = ""

    @property
    def vendor(self) -> Vendor:
        return vendor_of_arch(self.arch)

    @property
    def data_layout(self) -> str:
        if self.vendor is Vendor.AMD:
            return amdgpu.DATA_LAYOUT
        return nvptx.data_layout(self.triple, self.short_pointers)

    @property
    def features(self) -> str:
        if self.ptx_version:
            return f"+ptx{self.ptx_version}"
        return ",".join(filter(None, (self.amd_features, self.modes)))

    @property
    def processor(self) -> str:
        return amdgpu.processor(self.arch)

    @property
    def modes(self) -> str:
        """What a target ID adds to its processor, as LLVM's features: `+xnack`."""
        return ",".join(each[-1] + each[:-1] for each in self.arch.split(":")[1:])


def vendor_of_arch(arch: str) -> Vendor:
    return Vendor.NVIDIA if arch.startswith("sm_") else Vendor.AMD


def vendor_of_triple(triple: str) -> Vendor | None:
    match = re.fullmatch(r"(nvptx|nvptx64|amdgcn)(-[\w.-]*)?", triple)
    return (Vendor.AMD if match[1] == "amdgcn" else Vendor.NVIDIA) if match else None


def artifact_suffix(arch: str) -> str:
    return ".ptx" if vendor_of_arch(arch) is Vendor.NVIDIA else ".s"


def arch_folder(arch: str) -> str:
    """The name of an architecture's output folder. Windows and Make refuse a target ID's `:`."""
    return arch.replace(":", "_")


def arch_of_folder(folder: str) -> str:
    return folder.replace("_", ":") if folder.startswith("gfx") else folder
