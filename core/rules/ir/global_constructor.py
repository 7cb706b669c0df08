"""A global constructor or destructor, which CUDA never runs.

LLVM gathers them in a kernel of their own, and leaves it to the runtime to launch that. CUDA's does
not, so what the constructor would set keeps its static value.

## Example

```llvm
@seed = addrspace(1) global i32 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }]
  [{ i32, ptr, ptr } { i32 65535, ptr @setup, ptr null }]

define internal void @setup() {
  store i32 99, ptr addrspace(1) @seed
  ret void
}
```

## Fix

Initialise the variable statically, or make the function a kernel and launch it first.

```llvm
@seed = addrspace(1) global i32 99
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.entity import normal_form
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor


def _find(context: Context) -> Iterator[Finding]:
    for name, what in (("@llvm.global_ctors", "constructor"), ("@llvm.global_dtors", "destructor")):
        entity = context.outline.by_name.get(name)
        if entity and (functions := normal_form(entity).symbols[1:]):
            message = (
                f"CUDA does not run global {what}s, so `{functions[0]}` is never called;"
                " initialise statically, or launch it as a kernel"
            )
            yield Finding(entity, None, message)


RULE = Rule(Severity.WARNING, in_module=_find, vendor=Vendor.NVIDIA)
