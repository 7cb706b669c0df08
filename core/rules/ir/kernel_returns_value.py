"""A kernel that returns a value.

A launch has thousands of threads and no caller to return to. LLVM writes PTX for it all the same,
and ptxas refuses that.

## Example

```llvm
define ptx_kernel i32 @twice(i32 %x) {
  %y = shl i32 %x, 1
  ret i32 %y
}
```

## Fix

Return `void`, and write the result through a pointer.

```llvm
define ptx_kernel void @twice(i32 %x, ptr %out) {
  %y = shl i32 %x, 1
  store i32 %y, ptr %out
  ret void
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.symbols import signature
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    if function.name in context.kernels and "void @" not in function.head:
        declared = signature(function)
        shape = declared and context.layout.shape(declared.result)
        is_empty = shape and not shape.size
        if declared and declared.result.name != "void" and not is_empty:
            message = (
                f"the kernel `{function.name}` returns `{declared.result}`, but a kernel must"
                " return `void`; write the result through a pointer parameter"
            )
            yield Finding(function, None, message)


RULE = Rule(Severity.ERROR, in_function=_find)
