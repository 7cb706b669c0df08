"""A global variable in an address space that cannot hold one.

Variables live in global (1), shared (3) or constant (4) memory. Local memory (5) belongs to one
call, so it is reached only by `alloca`. On NVIDIA, tensor (6), cluster (7) and parameter (101)
memory can only be pointed at, and 2 is reserved.

## Example

```llvm
@table = addrspace(2) global [4 x i32] zeroinitializer
```

## Fix

```llvm
@table = addrspace(4) global [4 x i32] zeroinitializer
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.nvptx import Space


def _find(context: Context) -> Iterator[Finding]:
    allowed = (0, 1, 3, 4) if context.is_nvidia else (0, 1, 2, 3, 4, 6)
    for entity, declared in context.variables.items():
        if declared.space not in allowed:
            is_local = declared.space == Space.LOCAL
            advice = "an `alloca`" if is_local else "1 (global), 3 (shared) or 4 (constant)"
            message = f"a variable cannot be in address space {declared.space}; use {advice}"
            # AMD's back end objects only to a use.
            is_harmless = not context.is_nvidia and context.users.get(entity.name) == [entity]
            yield Finding(entity, None, message, is_hint=is_harmless)


RULE = Rule(Severity.ERROR, in_module=_find)
