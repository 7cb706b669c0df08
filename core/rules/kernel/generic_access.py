"""An access in a loop through a pointer whose memory space the compiler could not infer.

The GPU then works out the space from the address each time, with 64-bit arithmetic even for shared
memory. The compiler must assume that the access may touch any memory, so it moves no other across
it, and cannot use the read-only cache. The finding shows where the pointer's trail ends.

## Example

```llvm
define ptx_kernel void @clear(ptr %rows, i32 %n) {
entry:
  %row = load ptr, ptr %rows
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %cell = getelementptr float, ptr %row, i32 %i
  store float 0.0, ptr %cell
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
```

## Fix

Pass offsets rather than pointers, or state the space: with `__builtin_assume(__isGlobal(p))` in
CUDA, and with `addrspace` in IR.

```llvm
define ptx_kernel void @clear(ptr %rows, i32 %n) {
entry:
  %row = load ptr addrspace(1), ptr %rows
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %cell = getelementptr float, ptr addrspace(1) %row, i32 %i
  store float 0.0, ptr addrspace(1) %cell
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
```
"""

from collections import defaultdict
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.flow.code.listing import Instruction
from ptxbuild.core.flow.explaining.pointers import Root, accesses_in, pointer_roots
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.judging.suspicions import KernelFinding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_STATE_IT = "state its space with `__builtin_assume(__isGlobal(p))` or an `addrspace`"


def _find(study: Study) -> Iterator[KernelFinding]:
    by_roots: defaultdict[tuple[Root, ...], list[Instruction]] = defaultdict(list)
    for access, depth in accesses_in(study.program, None):
        opcode = access.opcode
        # The others wait for other threads, which takes far longer than finding the space.
        is_plain = not opcode.has("volatile", "relaxed", "acquire", "release")
        if depth and opcode.name in ("ld", "st") and is_plain:
            by_roots[tuple(pointer_roots(study.program, access))].append(access)
    for roots, (first, *others) in by_roots.items():
        if found := _trail(first, roots):
            root, reason = found
            kind = "store" if first.opcode.name == "st" else "load"
            more = f", like {len(others)} more instructions in loops" if others[1:] else ""
            yield KernelFinding(
                first,
                f"this {kind} is generic{more}, since its pointer {reason}",
                pointer_origin=(root.instruction, "the pointer's trail ends here"),
                cost=1 + len(others),
            )


def _trail(access: Instruction, roots: tuple[Root, ...]) -> tuple[Root, str] | None:
    """Where the space was lost, with why and what to do. None if ptxas can still find it."""
    if lost := next((each for each in roots if each.space is None), None):
        return lost, f"{lost.cause}; {_STATE_IT}"
    if len(spaces := sorted({str(each.space) for each in roots})) > 1:
        return roots[0], f"may lead to {' or '.join(spaces)} memory; write the loop once for each"
    if roots and roots[0].instruction.function != access.function:
        return roots[0], f"is passed to a function that is not inlined; inline that, or {_STATE_IT}"
    return None


RULE = Rule(Severity.HINT, in_kernel=_find, vendor=Vendor.NVIDIA, is_performance=True)
