"""An `ldu` or `ldg` that does not say how its pointer is aligned.

The alignment is the second argument, or `!align` in old IR, and must be a power of two. Where there
is none, the build assumes that of the loaded type; if the address has less, the load faults.

## Example

```llvm
define i32 @fetch(ptr addrspace(1) %p) {
  %value = call i32 @llvm.nvvm.ldu.global.i.i32.p1(ptr addrspace(1) %p)
  ret i32 %value
}
```

## Fix

```llvm
define i32 @fetch(ptr addrspace(1) %p) {
  %value = call i32 @llvm.nvvm.ldu.global.i.i32.p1(ptr addrspace(1) %p, i32 4)
  ret i32 %value
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, instructions_with
from ptxbuild.core.ir.tokens import integer
from ptxbuild.core.ir.upgrades.global_loads import (
    GLOBAL_LOAD,
    attached_alignment,
    natural_alignment,
)
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor


def _find(context: Context) -> Iterator[Finding]:
    written = context.module.written  # The upgraded text has an alignment for each.
    for function in written.definitions:
        for load in _loads(function):
            if not load.call or not load.arguments:
                continue
            natural = natural_alignment(load.call.result)
            if len(load.arguments) > 1:
                alignment = integer(load.arguments[1].name)
                if alignment is None or alignment <= 0 or alignment & (alignment - 1):
                    message = f"the alignment must be a constant power of two, such as {natural}"
                    yield Finding(function, load.span, message)
            elif not attached_alignment(load, written):
                message = f"no alignment is stated, so {natural} is assumed; add it as an argument"
                yield Finding(function, load.span, message)


@fact
def _loads(function: Entity) -> list[Instruction]:
    return list(instructions_with(function, GLOBAL_LOAD))


RULE = Rule(Severity.WARNING, in_module=_find, vendor=Vendor.NVIDIA)
