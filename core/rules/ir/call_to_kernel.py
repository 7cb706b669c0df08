"""A call to a kernel from device code.

A kernel is launched, never called: it takes its parameters from another place than functions do.

## Example

```llvm
define ptx_kernel void @clear(ptr %p) {
  store i32 0, ptr %p
  ret void
}

define ptx_kernel void @outer(ptr %p) {
  call ptx_kernel void @clear(ptr %p)
  ret void
}
```

## Fix

Move the shared work into a device function, and call that from both kernels.

```llvm
define internal void @clear(ptr %p) {
  store i32 0, ptr %p
  ret void
}

define ptx_kernel void @outer(ptr %p) {
  call void @clear(ptr %p)
  ret void
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.entity import Entity, normal_form
from ptxbuild.core.ir.instructions import direct_calls
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    for name in normal_form(function).symbols:
        # Its own name stands once in its header.
        if name in context.kernels and function.text.count(name + "(") > (name == function.name):
            for call in direct_calls(function).get(name, ()):
                message = (
                    f"`{name}` is a kernel, which can be launched but not called;"
                    " move its work into a device function"
                )
                yield Finding(function, call.span, message)


RULE = Rule(Severity.ERROR, in_function=_find, spares_dead_code=True)
