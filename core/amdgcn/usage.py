"""What AMDGPU kernels and shaders use, as LLVM's back end notes it in the assembly."""

import re
from collections.abc import Iterator

from ptxbuild.core.amdgcn.functions import BEGIN, KERNEL_NOTE
from ptxbuild.core.amdgcn.metadata import Fields, KernelMetadata, kernel_metadata
from ptxbuild.core.targets import amdgpu
from ptxbuild.core.targets.amd_occupancy import AmdFigures
from ptxbuild.core.targets.usage import Usage

_NOTE = re.compile(r"(?m)^; (\w+): (\S+)")
_COMMENT_BREAK = re.compile(r"\n +; ")
_SPILL = re.compile(r"; (\d{1,4})-byte Folded (Spill|Reload)")
_DYNAMIC_LDS = ("hidden_dynamic_lds_size", "dynamic_shared_pointer")  # Kinds of arguments.


def amd_usage(assembly: str, arch: str) -> Iterator[Usage]:
    metadata = {each.name: each for each in kernel_metadata(assembly)}
    for function in assembly.split(BEGIN)[1:]:
        code, is_kernel, comments = function.partition(KERNEL_NOTE)
        if not is_kernel:
            continue
        # A line break in a name continues the comment.
        name = _COMMENT_BREAK.sub("\n", re.split(r"\n(?! +; )", code, maxsplit=1)[0])
        notes = Fields(_NOTE.findall(comments))
        yield _usage(name, arch, code, notes, metadata.get(name, KernelMetadata(Fields(), [], [])))


def _usage(name: str, arch: str, code: str, notes: Fields, metadata: KernelMetadata) -> Usage:
    def count(field: str, note: str) -> int:
        # The notes cannot count a callee that comes later. The metadata can, but shaders lack it.
        return metadata.fields.number(field) or notes.number(note) or 0

    registers, accumulators = count("vgpr_count", "TotalNumVgprs"), count("agpr_count", "NumAgprs")
    vectors = notes.number("NumVgprs")
    is_wide = amdgpu.has_wide_waves(arch)
    wave_size = metadata.fields.number("wavefront_size")
    most_threads = metadata.fields.number("max_flat_workgroup_size") or amdgpu.MAX_THREADS
    figures = AmdFigures(
        count("sgpr_count", "TotalNumSgprs"),
        max(registers - accumulators, 0) if vectors is None else vectors,
        accumulators,
        wave_size if wave_size in (32, 64) else (64 if is_wide else 32),
        not (is_wide or arch.startswith("gfx125") or "workgroup_processor_mode 0" in code),
        min(most_threads, amdgpu.MAX_THREADS),
    )
    spills = _SPILL.findall(code)
    kinds = {each.text("value_kind") for each in metadata.arguments}
    usage = Usage(
        name,
        arch,
        registers or figures.vector_registers,
        sum(int(size) for size, kind in spills if kind == "Spill"),
        sum(int(size) for size, kind in spills if kind == "Reload"),
        count("private_segment_fixed_size", "ScratchSize"),
        count("group_segment_fixed_size", "LDSByteSize"),
        constant_bytes=0,  # It is global memory there.
        is_stack_lower_bound=metadata.fields.text("uses_dynamic_stack") == "true",
        dynamic_shared_bytes=0 if kinds.isdisjoint(_DYNAMIC_LDS) else None,
        amd=figures,
    ).with_occupancy(None)
    # LLVM's own figure is lower where attributes made it reserve more than the kernel uses.
    if usage.occupancy and 0 < (waves := notes.number("Occupancy") or 0) < usage.occupancy.warps:
        usage = usage._replace(amd=figures._replace(most_waves=waves)).with_occupancy(None)
    return usage
