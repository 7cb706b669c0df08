"""A kernel with the calling convention of the other vendor.

The back end does not recognise it, and compiles a device function that the host cannot launch.

## Example

```llvm
target triple = "nvptx64-nvidia-cuda"

define amdgpu_kernel void @start() {
  ret void
}
```

## Fix

```llvm
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @start() {
  ret void
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.kernels import kernel_convention
from ptxbuild.core.rules.ir_context import Context, Finding, Repair
from ptxbuild.core.rules.rule import Rule


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    own = "ptx_kernel" if context.is_nvidia else "amdgpu_kernel"
    stated = kernel_convention(function)
    if stated and stated != own and (start := function.head.find(stated)) >= 0:
        span = Span(start, start + len(stated))
        message = f"`{stated}` makes no kernel on {context.target.vendor} GPUs; use `{own}`"
        yield Finding(
            function, span, message, [Repair(f"Use `{own}`", [(function, Edit(*span, own))])]
        )


RULE = Rule(Severity.ERROR, in_function=_find)
