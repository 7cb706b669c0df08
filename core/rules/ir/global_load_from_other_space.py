"""An `ldu` or `ldg` of memory that is not global.

Both become loads from global memory whatever the pointer's type, so an address in shared, constant
or local memory reads something else altogether.

## Example

```llvm
@tile = internal addrspace(3) global i32 poison

define i32 @peek() {
  %p = addrspacecast ptr addrspace(3) @tile to ptr
  %value = call i32 @llvm.nvvm.ldu.global.i.i32.p0(ptr %p, i32 4)
  ret i32 %value
}
```

## Fix

```llvm
@tile = internal addrspace(3) global i32 poison

define i32 @peek() {
  %value = load i32, ptr addrspace(3) @tile
  ret i32 %value
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import instructions_with
from ptxbuild.core.ir.pointers import origin
from ptxbuild.core.ir.upgrades.global_loads import GLOBAL_LOAD
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.nvptx import Space
from ptxbuild.core.targets.target import Vendor

_OTHER_MEMORIES = {3: "shared", 4: "constant", 5: "local", 7: "shared"}


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    for load in instructions_with(function, GLOBAL_LOAD):
        if load.arguments:
            source = origin(function, load.arguments[0])
            if memory := _OTHER_MEMORIES.get(Space.LOCAL if source.is_stack else source.space):
                message = (
                    f"this reads global memory, but the pointer is to {memory} memory; use `load`"
                )
                yield Finding(function, load.span, message)


RULE = Rule(Severity.ERROR, in_function=_find, vendor=Vendor.NVIDIA, spares_dead_code=True)
