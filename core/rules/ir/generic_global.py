"""A global variable in the generic address space, which PTX cannot declare.

Address space 0 is a way of pointing at memory, not a place. The build promotes such a variable to
global memory, as LLVM does, but the source then says something other than what runs, and other
tools may refuse it. Constants that are `unnamed_addr`, such as the strings that compilers emit,
get only a hint, as do the variables that Triton and Numba make for themselves.

## Example

```llvm
@hits = global i32 0

define ptx_kernel void @count() {
  %old = atomicrmw add ptr @hits, i32 1 monotonic
  ret void
}
```

## Fix

Declare it in `addrspace(1)`. `check --fix` does so and repairs every use. For a constant, the
editor also offers `addrspace(4)`, which is cached for reads but holds only 64 KiB.

```llvm
@hits = addrspace(1) global i32 0

define ptx_kernel void @count() {
  %old = atomicrmw add ptr addrspace(1) @hits, i32 1 monotonic
  ret void
}
```
"""

import re
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.promotion import generic_managed_variables, move
from ptxbuild.core.ir.symbols import Variable, users
from ptxbuild.core.rules.ir_context import Context, Finding, Repair
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.nvptx import Space

# What Triton and Numba put there themselves.
_EMITTED_NAME = re.compile(
    r"@(?:(?:printf|assert)[A-Z][a-z]+_\d+$|_ZN\d+NumbaEnv|\"?\.(?:bytes|const)\."
    r"|_ZN.*__(?:errcode|tid[xyz]|ctaid[xyz])__$)"
)


def _find(context: Context) -> Iterator[Finding]:
    for entity, declared in context.variables_in(Space.GENERIC):
        yield _finding(entity, declared, context.users.get(entity.name, []), context)
    written = context.module.written  # These are promoted before any rule sees them.
    for entity, declared in generic_managed_variables(written).items():
        yield _finding(entity, declared, users(written)[entity.name], context)


def _finding(entity: Entity, declared: Variable, uses: list[Entity], context: Context) -> Finding:
    is_constant = "constant" in declared.keywords
    message = (
        f"`{entity.name}` is in the generic address space, where"
        f" {'PTX' if context.is_nvidia else 'a GPU'} cannot declare a variable;"
        " the build promotes it to global memory, `addrspace(1)`"
    )
    spaces = [Space.GLOBAL, Space.CONSTANT] if is_constant else [Space.GLOBAL]
    repairs = [_move(entity, declared, uses, each) for each in spaces]
    is_literal = is_constant and "unnamed_addr" in declared.keywords
    is_emitted = is_literal or _EMITTED_NAME.match(entity.name) is not None
    can_move = "thread_local" not in declared.keywords
    return Finding(entity, None, message, repairs if can_move else (), is_hint=is_emitted)


def _move(entity: Entity, declared: Variable, uses: list[Entity], space: Space) -> Repair:
    title = f"Move `{entity.name}` to addrspace({space.value})"
    changes = list(move(entity, declared, uses, space.value))
    return Repair(title, changes, keeps_meaning=space is Space.GLOBAL)


RULE = Rule(Severity.WARNING, in_module=_find)
