"""A kernel parameter that points to shared or local memory.

Those memories come into being with the launch, so a CUDA host has no address in them to pass.
OpenCL kernels, whose runtime does pass shared memory this way, are not reported.

## Example

```llvm
define ptx_kernel void @fill(ptr addrspace(3) %work) {
  store i32 0, ptr addrspace(3) %work
  ret void
}
```

## Fix

Declare an external shared array. The launch gives it its size.

```llvm
@work = external addrspace(3) global [0 x i32], align 4

define ptx_kernel void @fill() {
  store i32 0, ptr addrspace(3) @work
  ret void
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.symbols import parameters
from ptxbuild.core.ir.tokens import span_of
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_INSTEAD = {3: ("shared", "an `external addrspace(3)` array"), 5: ("local", "an `alloca`")}


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    is_opencl = "nvcl" in context.target.triple or "!kernel_arg_" in function.head
    if function.name not in context.kernels or is_opencl or "addrspace" not in function.head:
        return
    for parameter in parameters(function):
        if instead := _INSTEAD.get(parameter.type.space or 0):
            message = f"a CUDA host has no address in {instead[0]} memory to pass; use {instead[1]}"
            yield Finding(function, span_of(parameter.tokens), message)


RULE = Rule(Severity.WARNING, in_function=_find, vendor=Vendor.NVIDIA)
