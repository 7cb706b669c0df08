"""AMD's architectures, calling conventions and address spaces, as LLVM 22 knows them."""

import re
from enum import IntEnum
from itertools import product

KERNEL_TRIPLE = "amdgcn-amd-amdhsa"
SHADER_TRIPLE = "amdgcn-amd-amdpal"
DATA_LAYOUT = (
    "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32"
    "-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256"
    "-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
)

MAX_THREADS = 1024  # In one workgroup.

ARCHITECTURES = (
    "gfx600", "gfx601", "gfx602", "gfx700", "gfx701", "gfx702", "gfx703", "gfx704", "gfx705",
    "gfx801", "gfx802", "gfx803", "gfx805", "gfx810",
    "gfx900", "gfx902", "gfx904", "gfx906", "gfx908", "gfx909", "gfx90a", "gfx90c",
    "gfx942", "gfx950", "gfx9-generic", "gfx9-4-generic",
    "gfx1010", "gfx1011", "gfx1012", "gfx1013", "gfx10-1-generic",
    "gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036", "gfx10-3-generic",
    "gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153",
    "gfx11-generic", "gfx1200", "gfx1201", "gfx12-generic", "gfx1250", "gfx1251",
)  # fmt: skip

# Older IR and llc command lines name a chip instead of its gfx number.
CHIP_NAMES = {
    "tahiti": "gfx600", "pitcairn": "gfx601", "verde": "gfx601", "hainan": "gfx602",
    "oland": "gfx602", "kaveri": "gfx700", "hawaii": "gfx701", "kabini": "gfx703",
    "mullins": "gfx703", "bonaire": "gfx704", "carrizo": "gfx801", "iceland": "gfx802",
    "tonga": "gfx802", "fiji": "gfx803", "polaris10": "gfx803", "polaris11": "gfx803",
    "tongapro": "gfx805", "stoney": "gfx810",
}  # fmt: skip

# The modes that a target ID can turn on or off, in its order, with the processors that have each.
MODES = {
    "sramecc": ("gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx9-4-generic"),
    "xnack": ("gfx801", "gfx810", "gfx9", "gfx101", "gfx10-1-generic"),
}

SHADER_CONVENTIONS = frozenset(
    f"amdgpu_{stage}"
    for stage in ("cs", "cs_chain", "cs_chain_preserve", "es", "gs", "hs", "ls", "ps", "vs")
)


class Space(IntEnum):
    FLAT = 0
    GLOBAL = 1
    REGION = 2
    LDS = 3
    CONSTANT = 4
    PRIVATE = 5
    CONSTANT_32BIT = 6
    BUFFER_FAT_POINTER = 7
    BUFFER_RESOURCE = 8
    BUFFER_STRIDED_POINTER = 9


def processor(target_id: str) -> str:
    return target_id.partition(":")[0]


def target_ids(name: str) -> list[str]:
    """Every target ID of a processor, in LLVM's spelling. None if there is no such processor."""
    modes = [mode for mode, prefixes in MODES.items() if name.startswith(prefixes)]
    settings = product(*(("", f":{mode}+", f":{mode}-") for mode in modes))
    return [name + "".join(each) for each in settings] if name in ARCHITECTURES else []


def has_wide_waves(arch: str) -> bool:
    """Whether its waves always have 64 lanes. Later GPUs' have 32 unless asked otherwise."""
    return not arch.startswith("gfx1")


def lds_limit(arch: str) -> int:
    """The bytes of shared memory that one kernel may have."""
    kibibytes = {"gfx6": 32, "gfx950": 160, "gfx125": 320}
    return next((size for prefix, size in kibibytes.items() if arch.startswith(prefix)), 64) << 10


def split_triple(triple: str) -> tuple[str, str | None]:
    """A triple for LLVM 22, and the GPU if LLVM 23 put one in it: `amdgpu9.42-amd-amdhsa`."""
    match = re.fullmatch(r"amdgpu(\d*)(?:\.(\w+))?(-.*)?", triple)
    if match is None:
        return triple, None
    major, minor, rest = match.groups("")
    names = (f"gfx{major}{minor}", f"gfx{major}-{minor}-generic", f"gfx{major}-generic")
    return f"amdgcn{rest}", next((name for name in names if name in ARCHITECTURES), None)
