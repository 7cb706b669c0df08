"""Takes from ROCm's device libraries the functions that a module calls."""

import re
from collections.abc import Iterable, Sequence

from ptxbuild.core.base.keys import Keys
from ptxbuild.core.config.inputs import Library
from ptxbuild.core.ir.entity import Kind
from ptxbuild.core.ir.metadata import listed_nodes
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.targets import amdgpu
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.llvm.jobs import Extract
from ptxbuild.core.tools.runner import Runner

# The optimiser turns OpenCL's `printf` into the last, after clang has linked the libraries.
DEVICE_FUNCTION = re.compile(r"@(__oc[km]l_\w+|__printf_alloc\b)")

_CODE_OBJECT_VERSION = re.compile(r'"amdhsa_code_object_version",\s*i32\s+(\d{1,4})')
_GENERIC_VERSIONS = {
    "gfx9-generic": 9000, "gfx9-4-generic": 9402, "gfx10-1-generic": 10100,
    "gfx10-3-generic": 10300, "gfx11-generic": 11003, "gfx12-generic": 12000,
}  # fmt: skip


def control_constants(outline: Outline, target: Target) -> str:
    """What the libraries ask about the GPU and the maths, as IR. The maths is clang's default."""
    heads = (each.head for each in outline.all(Kind.ATTRIBUTES, Kind.DEFINITION))
    is_wide = amdgpu.has_wide_waves(target.arch) or any(
        "+wavefrontsize64" in each for each in (target.amd_features, *heads)
    )
    flags = " ".join(each.text for each in listed_nodes(outline, "!llvm.module.flags"))
    version = _CODE_OBJECT_VERSION.search(flags)
    values = {
        "ISA_version": f"i32 {_isa_version(target.processor)}",
        "ABI_version": f"i32 {version[1] if version else 600}",
        "wavefrontsize64": f"i8 {is_wide:d}",
        "wavefrontsize_log2": f"i32 {5 + is_wide}",
        "correctly_rounded_sqrt32": "i8 1",
        "daz_opt": "i8 0",
        "finite_only_opt": "i8 0",
        "unsafe_math_opt": "i8 0",
    }
    return "".join(
        f"@__oclc_{name} = linkonce_odr hidden addrspace(4) constant {value}\n"
        for name, value in values.items()
    )


def device_code(
    users: Iterable[str],
    libraries: Sequence[Library],
    controls: str,
    target: Target,
    runner: Runner,
) -> str:
    """The functions that the texts name, as IR. Raises JobError.

    They are optimised, since the back end cannot compile their branches for other GPUs.
    """
    names = frozenset(name for text in users for name in DEVICE_FUNCTION.findall(text))
    if not (names and libraries):
        return ""
    job = Extract((*(each.data for each in libraries), controls), names, target, optimizes=True)
    digests = [each.digest for each in libraries]
    key = Keys.LLVM.of("device code", target, digests, controls, sorted(names))
    return runner.cached(key, lambda: job)


def _isa_version(processor: str) -> int:
    if processor in _GENERIC_VERSIONS:
        return _GENERIC_VERSIONS[processor]
    return int(processor[3:-2]) * 1000 + int(processor[-2]) * 100 + int(processor[-1], 16)
