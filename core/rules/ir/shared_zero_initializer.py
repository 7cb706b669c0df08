"""A shared variable that is initialised to zero.

The PTX has no such initialiser: the variable starts with whatever the last block left there. Code
that stores before it reads is fine, but code that counts on the zeros is not.

## Example

```llvm
@hits = internal addrspace(3) global i32 0
```

## Fix

Declare it `poison`. If the zeros matter, store them and wait at a barrier.

```llvm
@hits = internal addrspace(3) global i32 poison
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Edit
from ptxbuild.core.ir.symbols import Contents, initial_contents, initializer
from ptxbuild.core.ir.tokens import span_of
from ptxbuild.core.rules.ir_context import Context, Finding, Repair
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.nvptx import Space
from ptxbuild.core.targets.target import Vendor


def _find(context: Context) -> Iterator[Finding]:
    for entity, _ in context.variables_in(Space.SHARED):
        if initial_contents(entity) is Contents.ZEROS:
            message = (
                f"shared memory starts undefined, so `{entity.name}` will not be zero;"
                " declare it `poison`, and store any zeros that the kernel needs before a barrier"
            )
            change = (entity, Edit(*span_of(initializer(entity)), "poison"))
            yield Finding(entity, None, message, [Repair("Declare it `poison`", [change])])


RULE = Rule(Severity.WARNING, in_module=_find, vendor=Vendor.NVIDIA)
