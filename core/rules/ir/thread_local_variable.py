"""A `thread_local` variable.

GPUs have no such storage. NVIDIA's back end drops the keyword, so all threads share one copy, and
AMD's aborts.

## Example

```llvm
@status = thread_local addrspace(1) global i32 0
```

## Fix

Give each thread an `alloca`, and pass its address to the functions that need it.

```llvm
define ptx_kernel void @run() {
  %status = alloca i32
  store i32 0, ptr %status
  ret void
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule


def _find(context: Context) -> Iterator[Finding]:
    for entity, declared in context.variables.items():
        if "thread_local" in declared.keywords:
            message = (
                f"GPUs have no `thread_local` storage, so threads would share `{entity.name}`;"
                " use an `alloca` for a copy in each thread"
            )
            yield Finding(entity, None, message)


RULE = Rule(Severity.ERROR, in_module=_find)
