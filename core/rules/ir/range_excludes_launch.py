"""A range on a thread's or block's index or count that leaves out values which a launch can give.

LLVM folds comparisons by the range, so the kernel misbehaves in just those launches. A range leaves
out its upper end, which makes it easy to lose the largest block.

A narrow range is right if the kernel's launch bounds say the same. Ranges on the grid, and those in
functions that are no kernels, are reported only if they lose the first value or just the last.

## Example

```llvm
define ptx_kernel void @size(ptr addrspace(1) %out) {
  %threads = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x(), !range !0
  store i32 %threads, ptr addrspace(1) %out
  ret void
}
!0 = !{i32 1, i32 1024}
```

## Fix

End the range one past the largest value, or state the bound with `"nvvm.maxntid"`.

```llvm
define ptx_kernel void @size(ptr addrspace(1) %out) {
  %threads = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x(), !range !0
  store i32 %threads, ptr addrspace(1) %out
  ret void
}
!0 = !{i32 1, i32 1025}
```
"""

import re
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, instructions_with
from ptxbuild.core.ir.kernels import thread_bounds
from ptxbuild.core.ir.metadata import elements
from ptxbuild.core.ir.tokens import integer
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.nvptx import MAX_THREADS

_READ = re.compile(
    r"@llvm\.(?:nvvm\.read\.ptx\.sreg\.(?P<count>n?)(?P<register>tid|ctaid)|amdgcn\.workitem\.id)"
    r"\.(?P<axis>[xyz])"
)
_LARGEST_BLOCK = (MAX_THREADS, MAX_THREADS, 64)
_LARGEST_GRID = (2**31 - 1, 65535, 65535)
_WRAP = 2**32


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    for call in instructions_with(function, r"range[ (]"):
        read = _READ.fullmatch(call.callee)
        if read and (stated := _stated_range(call, context)):
            lost = _lost_value(read, stated, function, context)
            if lost is not None:
                advice = "the upper end is not part of it" if lost == stated.stop else None
                message = (
                    f"this range leaves out {lost:,}, which a legal launch gives, so LLVM may"
                    f" miscompile that launch; {advice or 'widen it, or give the kernel bounds'}"
                )
                yield Finding(function, call.span, message)


def _stated_range(call: Instruction, context: Context) -> range | None:
    """The range in its metadata or attribute, if that is one stretch of values."""
    if attribute := re.search(r"\brange\(\s*i32\s+(-?\d+)\s*,\s*(-?\d+)", call.text):
        ends = list(map(integer, attribute.groups()))
    else:
        named = re.search(r"!range\s+(!\d+)", call.text)
        node = named and context.outline.by_name.get(named[1])
        ends = [integer(each[-1].text) for each in elements(node)] if node else []
    match ends:
        case [int(low), int(high)] if low % _WRAP < high % _WRAP:
            return range(low % _WRAP, high % _WRAP)
    return None


def _lost_value(
    read: re.Match[str], stated: range, function: Entity, context: Context
) -> int | None:
    """A value that the register can have and the range lacks."""
    axis, first = "xyz".index(read["axis"]), 1 if read["count"] else 0
    is_grid = read["register"] == "ctaid"
    own = context.annotations.get(function.name, [])
    required, most = (
        [] if is_grid else thread_bounds(function, own, context.outline, key)
        for key in ("reqntid", "maxntid")
    )
    hardware = _LARGEST_GRID if is_grid else _LARGEST_BLOCK
    last = (required or most or hardware)[axis] - 1 + first
    if first and required:
        return None if last in stated else last
    if stated.stop == last and (not most or axis == 0):
        return last
    if not first and 0 not in stated:
        return 0
    # Elsewhere a front end may know more of its launches than the function says.
    is_fully_stated = context.is_nvidia and function.name in context.kernels and not is_grid
    if (required or (is_fully_stated and not most)) and stated.stop <= last:
        return last
    return None


RULE = Rule(Severity.WARNING, in_function=_find)
