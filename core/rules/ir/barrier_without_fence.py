"""An `s_barrier` between a write to shared memory and a read of it, with no fence.

On AMD's GPUs the barrier only makes waves meet. It does not wait for their writes, so the read may
get the old value. HIP's `__syncthreads()` is a release fence, the barrier and an acquire fence.

The rule takes an `s_waitcnt` for a fence, and leaves out kernels of one wave and those that order
their own instructions with `sched.barrier`.

## Example

```llvm
; ptxbuild: arch=gfx90a
@mail = internal addrspace(3) global [128 x i32] undef
define amdgpu_kernel void @pass(ptr addrspace(1) %out) {
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(3) @mail, i32 %thread
  store i32 %thread, ptr addrspace(3) %mine
  call void @llvm.amdgcn.s.barrier()
  %first = load i32, ptr addrspace(3) @mail
  store i32 %first, ptr addrspace(1) %out
  ret void
}
```

## Fix

```llvm
; ptxbuild: arch=gfx90a
@mail = internal addrspace(3) global [128 x i32] undef
define amdgpu_kernel void @pass(ptr addrspace(1) %out) {
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(3) @mail, i32 %thread
  store i32 %thread, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %first = load i32, ptr addrspace(3) @mail
  store i32 %first, ptr addrspace(1) %out
  ret void
}
```
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Edit
from ptxbuild.core.ir.control_flow import ControlFlow
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, instructions_with
from ptxbuild.core.ir.pointers import accessed_pointer, origin
from ptxbuild.core.ir.waves import most_threads, wave_size
from ptxbuild.core.rules.ir_context import Context, Finding, Repair
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.amdgpu import Space
from ptxbuild.core.targets.target import Vendor

_BARRIERS = ("@llvm.amdgcn.s.barrier", "@llvm.amdgcn.s.barrier.signal")
_WITHIN_A_WAVE = re.compile(r'syncscope\("(?:wavefront|singlethread)')
_WRITES, _READS = ("store", "atomicrmw"), ("load",)
_MAX_STEPS = 2000  # Instructions to look at on each side.


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    calls = instructions_with(function, r"@llvm\.amdgcn\.s\.barrier")
    barriers = [each for each in calls if each.callee in _BARRIERS]
    if not barriers or "@llvm.amdgcn.sched." in function.text:
        return
    if most_threads(function, context.outline) <= wave_size(
        function, context.outline, context.target
    ):
        return
    flow = ControlFlow(function)
    backwards = {name: block[::-1] for name, block in flow.blocks.items()}
    for barrier in barriers:
        written = _shared(_WRITES, _walk(barrier, backwards, flow.predecessors, True), function)
        read = _shared(_READS, _walk(barrier, flow.blocks, flow.successors, False), function)
        if name := min(written & read, default=None):
            message = (
                f"`{name}` is written before this barrier and read after it, but `s_barrier` does"
                " not wait for writes; put a release fence before it and an acquire fence after"
            )
            yield Finding(function, barrier.span, message, _repairs(function, barrier))


def _walk(
    barrier: Instruction,
    blocks: Mapping[str, list[Instruction]],
    neighbours: Mapping[str, Sequence[str]],
    stops_at_fences: bool,
) -> Iterator[Instruction]:
    """The instructions on one side of a barrier, up to what may order memory."""
    own = blocks[barrier.block]
    waiting, seen, steps = [(barrier.block, own[own.index(barrier) + 1 :])], set[str](), 0
    while waiting and steps < _MAX_STEPS:
        name, listed = waiting.pop()
        for each in listed:
            steps += 1
            if (
                each.callee in _BARRIERS
                or _is_opaque(each)
                or (stops_at_fences and _releases(each))
            ):
                break
            yield each
        else:
            waiting += ((each, blocks[each]) for each in neighbours[name] if each not in seen)
            seen.update(neighbours[name])


def _is_opaque(instruction: Instruction) -> bool:
    return instruction.call is not None and not instruction.callee.startswith("@llvm.")


def _releases(instruction: Instruction) -> bool:
    if instruction.opcode in ("fence", "store", "atomicrmw", "cmpxchg"):
        is_ordered = any(
            each.text in ("release", "acq_rel", "seq_cst") for each in instruction.tokens
        )
        return is_ordered and not _WITHIN_A_WAVE.search(instruction.text)
    return instruction.callee.startswith("@llvm.amdgcn.s.wait")


def _shared(opcodes: Sequence[str], listed: Iterator[Instruction], function: Entity) -> set[str]:
    """The names of the shared memory that instructions with those opcodes touch."""
    pointers = (accessed_pointer(each) for each in listed if each.opcode in opcodes)
    origins = (origin(function, each) for each in pointers if each)
    return {each.name for each in origins if each.space == Space.LDS}


def _repairs(function: Entity, barrier: Instruction) -> list[Repair]:
    if barrier.callee != _BARRIERS[0]:
        return []  # The acquire fence belongs after the wait.
    (start, end), fence = barrier.span, 'fence syncscope("workgroup")'
    edits = Edit(start, start, f"{fence} release\n  "), Edit(end, end, f"\n  {fence} acquire")
    return [Repair("Add both fences", [(function, each) for each in edits])]


RULE = Rule(Severity.WARNING, in_function=_find, vendor=Vendor.AMD)
