"""A shared variable with initial values.

Shared memory (LDS on AMD) is handed to each block as the last one left it. LLVM drops the values
from the PTX, so the kernel reads garbage; AMD's back end refuses any initialiser, zero included.

## Example

```llvm
@weights = internal addrspace(3) global [2 x i32] [i32 3, i32 5]
```

## Fix

Put fixed data in constant memory. Otherwise declare the variable `poison`, store the values at the
start of the kernel, and wait at a barrier.

```llvm
@weights = internal addrspace(4) constant [2 x i32] [i32 3, i32 5]
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.symbols import Contents, initial_contents
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.nvptx import Space


def _find(context: Context) -> Iterator[Finding]:
    refused = [Contents.VALUES] if context.is_nvidia else [Contents.VALUES, Contents.ZEROS]
    for entity, _ in context.variables_in(Space.SHARED):
        if initial_contents(entity) in refused:
            message = (
                f"shared memory cannot be initialised, so `{entity.name}` would not hold these"
                " values; use `addrspace(4)`, or declare it `poison` and store them at run time"
            )
            yield Finding(entity, None, message)


RULE = Rule(Severity.ERROR, in_module=_find)
