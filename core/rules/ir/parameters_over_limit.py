"""A kernel whose parameters do not fit in parameter memory.

They may take 32,764 bytes from sm_70 and PTX 8.1 on, and about 4 KiB before. The PTX version is
raised by itself unless you have set one.

## Example

```llvm
define ptx_kernel void @filter(ptr byval([9000 x float]) %taps) {
  ret void
}
```

## Fix

Pass a pointer to global memory.

```llvm
define ptx_kernel void @filter(ptr addrspace(1) %taps) {
  ret void
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.kernels import may_have_large_parameters, parameter_bytes
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import Vendor

_PTXAS_SLACK = 256  # What ptxas lets pass beyond the documented limit.


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    if function.name not in context.kernels or not may_have_large_parameters(function):
        return
    target = context.target
    is_large = (
        nvptx.generation(target.arch) >= 70 and target.ptx_version >= nvptx.LARGE_PARAMETER_PTX
    )
    limit = nvptx.LARGE_PARAMETER_LIMIT if is_large else nvptx.PARAMETER_LIMIT
    size = parameter_bytes(function, context.layout)
    if size > limit + (0 if is_large else _PTXAS_SLACK):
        message = f"the parameters of `{function.name}` take {size} bytes, and {limit} are allowed"
        if size <= nvptx.LARGE_PARAMETER_LIMIT:
            message += " before sm_70 and PTX 8.1"
        yield Finding(function, None, f"{message}; pass a pointer to global memory instead")


RULE = Rule(Severity.ERROR, in_function=_find, vendor=Vendor.NVIDIA)
