"""A wait, fence or barrier in inline assembly that does not clobber memory.

The compiler does not read assembly. `volatile` or `sideeffect` keeps such statements in order among
themselves, but only the clobber promises that loads and stores stay on their side of it.

The rule is quiet where nothing could cross: where a barrier such as `__syncthreads()` comes first,
or the accesses nearby are inline assembly too. It leaves out what Triton has generated.

## Example

```llvm
; ptxbuild: arch=sm_90 ptx-version=8.0
define ptx_kernel void @consume(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  call void asm sideeffect "griddepcontrol.wait;", ""()
  %value = load i32, ptr addrspace(1) %in
  store i32 %value, ptr addrspace(1) %out
  ret void
}
```

## Fix

Add `~{memory}` to the constraints. In CUDA, write `asm volatile("..." ::: "memory")`.

```llvm
; ptxbuild: arch=sm_90 ptx-version=8.0
define ptx_kernel void @consume(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  call void asm sideeffect "griddepcontrol.wait;", "~{memory}"()
  %value = load i32, ptr addrspace(1) %in
  store i32 %value, ptr addrspace(1) %out
  ret void
}
```
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.rules.assembly_context import AssemblyContext, AssemblyFinding
from ptxbuild.core.rules.rule import Rule

_REACH = 20_000  # Characters of code to look at on each side.
_TRITON = "global_smem"  # Its shared memory. It orders its code itself, and states no clobbers.
_BARRIER = re.compile(r"bar\.|barrier\.|s_barrier")
_FUNCTION_EDGE = re.compile(r"ret;|s_endpgm|s_setpc|\.(?:visible|weak|entry|func)\b|\.globl")
_GUARD = re.compile(r"^\s*(?:@\S+\s+)?")
_PRIVATE = r"(?![\w.:]*\.(?:param|local|const))"
_SHARED = r"(?![\w.:]*\.(?:param|local|const|global))"
_AMD_LOAD = r"ds_(?:read|load)|(?:global|flat|buffer)_load"
_ACCESS = rf"(?:ld|st|atom|red)\.{_PRIVATE}|ds_|global_|flat_"


class _Ordering(NamedTuple):
    """Instructions that order memory, and the accesses on each side that must not cross them."""

    opcode: str
    before: str | None
    after: str | None
    risk: str


_LOADS_RISE = "load data before it is there"
_ACCESSES_CROSS = "move loads and stores across it"
_GRID_WAIT = _Ordering(
    r"griddepcontrol\.wait", None, None, "load data before the grid has written it"
)
_COUNTER_WAIT = _Ordering(r"s_waitcnt|s_wait_\w+cnt", None, _AMD_LOAD, _LOADS_RISE)
_ORDERINGS = (
    _GRID_WAIT,
    _Ordering(
        r"cp\.async\.wait_|mbarrier\.(?:try|test)_wait", None, rf"ld\.{_SHARED}", _LOADS_RISE
    ),
    _Ordering(
        r"cp\.async\.bulk\.wait_", None, rf"st\.{_SHARED}", "overwrite data before it is sent"
    ),
    _Ordering(r"fence\.proxy\.async", rf"st\.{_SHARED}", None, "move stores below it"),
    _Ordering(
        r"membar\.(?:cta|gl|sys)|fence\.(?:sc|acq|rel|cta|clu|gpu|sys)",
        _ACCESS,
        _ACCESS,
        _ACCESSES_CROSS,
    ),
    _Ordering(
        r"bar(?:rier)?\.(?:cta\.|warp\.)?(?:sync|red)|s_barrier", _ACCESS, _ACCESS, _ACCESSES_CROSS
    ),
    _Ordering(r"barrier\.cluster\.wait", None, _ACCESS, _ACCESSES_CROSS),
    _COUNTER_WAIT,
)


def _find(context: AssemblyContext) -> AssemblyFinding | None:
    statement = context.statement
    if statement.clobbers_memory or _TRITON in context.code.text[:_REACH]:
        return None
    for instruction in context.instructions:
        ordering = next((e for e in _ORDERINGS if re.match(e.opcode, instruction.opcode)), None)
        if ordering and _is_exposed(ordering, context):
            return AssemblyFinding(
                f"this `{instruction.opcode}` does not clobber memory, so the compiler may"
                f" {ordering.risk}; add the clobber `{statement.dialect.memory_clobber}`"
            )
    return None


def _is_exposed(ordering: _Ordering, context: AssemblyContext) -> bool:
    if ordering is _GRID_WAIT:  # No barrier holds back a load of memory that seems read-only.
        return True
    if ordering is _COUNTER_WAIT and context.instructions[1:]:
        return False  # It waits for the statement's own loads.
    text = context.code.text
    for (start, end), _ in context.copies:
        before = reversed(text[max(start - _REACH, 0) : start].split("\n"))
        after = text[end : end + _REACH].split("\n")
        if _comes_first(ordering.before, before) or _comes_first(ordering.after, after):
            return True
    return False


def _comes_first(access: str | None, lines: Iterable[str]) -> bool:
    """Whether the compiler has written such an access, with no barrier on the way to it."""
    if access is None:
        return False
    for instruction, is_inline in _instructions(lines):
        if _BARRIER.match(instruction) or _FUNCTION_EDGE.match(instruction):
            break
        if not is_inline and re.match(access, instruction):
            return ".volatile" not in instruction
    return False


def _instructions(lines: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each line without its guard, and whether it is inline assembly."""
    is_inline = False
    for line in lines:
        is_inline ^= line.endswith((" inline asm", "#ASMSTART", "#ASMEND"))
        yield _GUARD.sub("", line), is_inline


RULE = Rule(Severity.WARNING, in_assembly=_find)
