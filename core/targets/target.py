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
    arch: str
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
        return f"+ptx{self.ptx_version}" if self.ptx_version else self.amd_features


def vendor_of_arch(arch: str) -> Vendor:
    return Vendor.NVIDIA if arch.startswith("sm_") else Vendor.AMD


def vendor_of_triple(triple: str) -> Vendor | None:
    match = re.fullmatch(r"(nvptx|nvptx64|amdgcn)(-[\w.-]*)?", triple)
    return (Vendor.AMD if match[1] == "amdgcn" else Vendor.NVIDIA) if match else None


def artifact_suffix(arch: str) -> str:
    return ".ptx" if vendor_of_arch(arch) is Vendor.NVIDIA else ".s"
