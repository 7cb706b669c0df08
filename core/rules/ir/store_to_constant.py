"""A write to constant memory.

Only the host can write `addrspace(4)`. ptxas refuses the store, and one that reaches constant
memory through a generic pointer faults or is lost.

## Example

```llvm
@gain = addrspace(4) global float 1.0

define ptx_kernel void @set_gain(float %g) {
  store float %g, ptr addrspace(4) @gain
  ret void
}
```

## Fix

Keep data that the device writes in global memory.

```llvm
@gain = addrspace(1) global float 1.0

define ptx_kernel void @set_gain(float %g) {
  store float %g, ptr addrspace(1) @gain
  ret void
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.pointers import origin, writes
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets import amdgpu
from ptxbuild.core.targets.nvptx import Space

_AMD_CONSTANT = [amdgpu.Space.CONSTANT, amdgpu.Space.CONSTANT_32BIT]


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    constant = [Space.CONSTANT] if context.is_nvidia else _AMD_CONSTANT
    if not any(f"addrspace({space:d})" in function.text for space in constant):
        return
    for write, pointer in writes(function):
        # AMD's constant memory is global memory, so a cast away from it may be meant.
        space = origin(function, pointer).space if context.is_nvidia else pointer.type.space
        if space in constant:
            message = "device code cannot write constant memory; keep this data in `addrspace(1)`"
            yield Finding(function, write.span, message)


RULE = Rule(Severity.ERROR, in_function=_find, spares_dead_code=True)
