"""What AMDGPU kernels and shaders use, as LLVM's back end notes it in the assembly."""

import re
from collections.abc import Iterator

from ptxbuild.core.amdgcn.metadata import Fields, kernel_metadata
from ptxbuild.core.targets.occupancy import Occupancy
from ptxbuild.core.targets.usage import Usage

_NOTE = re.compile(r"(?m)^; (\w+): (\S+)")
_COMMENT_BREAK = re.compile(r"\n +; ")
_SPILL = re.compile(r"; (\d{1,4})-byte Folded (Spill|Reload)")
# For one SIMD. The first prefix that fits counts.
_MOST_WAVES = {
    "gfx90a": 8, "gfx94": 8, "gfx95": 8, "gfx9-4": 8, "gfx101": 20, "gfx10-1": 20, "gfx1": 16,
    "gfx": 10,
}  # fmt: skip


def amd_usage(assembly: str, arch: str) -> Iterator[Usage]:
    metadata = {each.name: each.fields for each in kernel_metadata(assembly)}
    most_waves = next(count for prefix, count in _MOST_WAVES.items() if arch.startswith(prefix))
    for function in assembly.split("; -- Begin function ")[1:]:
        code, is_kernel, comments = function.partition("\n; Kernel info:")
        if not is_kernel:
            continue
        # A line break in a name continues the comment.
        name = _COMMENT_BREAK.sub("\n", re.split(r"\n(?! +; )", code, maxsplit=1)[0])
        notes, fields = Fields(_NOTE.findall(comments)), metadata.get(name, Fields())
        spills = _SPILL.findall(code)
        waves = notes.number("Occupancy")
        # The notes cannot count a callee that comes later. The metadata can, but shaders lack it.
        yield Usage(
            name,
            arch,
            fields.number("vgpr_count") or notes.number("NumVgprs") or 0,
            sum(int(size) for size, kind in spills if kind == "Spill"),
            sum(int(size) for size, kind in spills if kind == "Reload"),
            fields.number("private_segment_fixed_size") or notes.number("ScratchSize") or 0,
            fields.number("group_segment_fixed_size") or notes.number("LDSByteSize") or 0,
            constant_bytes=0,  # It is global memory there.
            occupancy=None if waves is None else Occupancy(waves, most_waves),
        )
