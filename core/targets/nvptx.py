"""NVIDIA's architectures, PTX versions and address spaces, as LLVM 22 knows them.

A PTX version is held as an integer: 78 is PTX 7.8.
"""

from enum import IntEnum

DEFAULT_TRIPLE = "nvptx64-nvidia-cuda"
DEFAULT_ARCH = "sm_75"

# Each architecture with the oldest PTX version that can name it.
ARCHITECTURES = {
    "sm_20": 32, "sm_21": 32, "sm_30": 32, "sm_32": 40, "sm_35": 32, "sm_37": 41,
    "sm_50": 40, "sm_52": 41, "sm_53": 42, "sm_60": 50, "sm_61": 50, "sm_62": 50,
    "sm_70": 60, "sm_72": 61, "sm_75": 63,
    "sm_80": 70, "sm_86": 71, "sm_87": 74, "sm_88": 90, "sm_89": 78,
    "sm_90": 78, "sm_90a": 80,
    "sm_100": 86, "sm_100a": 86, "sm_100f": 88,
    "sm_101": 86, "sm_101a": 86, "sm_101f": 88,
    "sm_103": 88, "sm_103a": 88, "sm_103f": 88,
    "sm_110": 90, "sm_110a": 90, "sm_110f": 90,
    "sm_120": 87, "sm_120a": 87, "sm_120f": 88,
    "sm_121": 88, "sm_121a": 88, "sm_121f": 88,
}  # fmt: skip

PTX_VERSIONS = (
    32, 40, 41, 42, 43, 50, 60, 61, 62, 63, 64, 65, 70, 71, 72, 73, 74, 75, 76, 77, 78,
    80, 81, 82, 83, 84, 85, 86, 87, 88, 90,
)  # fmt: skip
NEWEST_PTX = PTX_VERSIONS[-1]

MAX_THREADS = 1024  # In one block.
WARP_SIZE = 32
WIDEST_VECTOR = 16  # Bytes that one load or store can move on every GPU.
MAX_REGISTERS = 255  # For one thread.
CONSTANT_LIMIT = 64 << 10  # Bytes for one module.
# Bytes for one kernel. The larger limit came with PTX 8.1, for sm_70 and newer.
PARAMETER_LIMIT = 4096
LARGE_PARAMETER_LIMIT = 32764
LARGE_PARAMETER_PTX = 81
# The first generations whose atomics take a scope, and an ordering.
FIRST_WITH_SCOPES = 60
FIRST_WITH_ORDERING = 70
FIRST_WITH_CLUSTERS = 90

# The driver provides these. Any other external symbol needs a linker.
DRIVER_FUNCTIONS = ("vprintf", "malloc", "free", "__assertfail")


class Space(IntEnum):
    GENERIC = 0
    GLOBAL = 1
    SHARED = 3
    CONSTANT = 4
    LOCAL = 5
    TENSOR = 6
    SHARED_CLUSTER = 7
    PARAM = 101


# The architectures that brought features, in order.
MILESTONES = (
    "sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_90a", "sm_100", "sm_100a", "sm_120", "sm_120a",
)  # fmt: skip


def generation(arch: str) -> int:
    """The number in an architecture's name: 90 for sm_90a."""
    return int(arch.removeprefix("sm_").rstrip("af"))


def format_version(ptx_version: int) -> str:
    return f"{ptx_version // 10}.{ptx_version % 10}"


def data_layout(triple: str, short_pointers: bool) -> str:
    if not triple.startswith("nvptx64"):
        pointers = "p:32:32-p6:32:32-p7:32:32"
    elif short_pointers:
        pointers = "p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32"
    else:
        pointers = "p6:32:32"
    return f"e-{pointers}-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"


def static_shared_limit(arch: str) -> int:
    """The bytes of shared memory that a kernel may declare. An `a` target may use all it has."""
    if not arch.endswith("a"):
        return 48 << 10
    return (99 if generation(arch) >= 120 else 227) << 10


def rank(arch: str) -> tuple[int, int]:
    """A key that sorts architectures: sm_100, sm_100f, sm_100a, sm_103."""
    return generation(arch), "fa".find(arch[-1])
