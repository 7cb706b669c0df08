"""An `alloca` outside the address space of the stack.

A thread's stack is in `addrspace(5)`. NVIDIA's back end also takes the generic space and moves the
slot there; AMD's insists on 5. Memory that threads share must be a global variable.

## Example

```llvm
define ptx_kernel void @stage() {
  %tile = alloca [64 x float], addrspace(3)
  ret void
}
```

## Fix

On AMD, `check --fix` moves a generic `alloca` to `addrspace(5)` and casts it back.

```llvm
@tile = internal addrspace(3) global [64 x float] poison
```
"""

import re
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Edit
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, instructions_with
from ptxbuild.core.ir.tokens import NAME, canonical, split_commas
from ptxbuild.core.ir.types import address_space
from ptxbuild.core.rules.ir_context import Context, Finding, Repair
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.nvptx import Space


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    pattern = r"alloca [^\n]{0,4000}addrspace\((?![05]\))" if context.is_nvidia else "alloca "
    for alloca in instructions_with(function, pattern):
        stated = (address_space(part, 0) for part in split_commas(alloca.tokens))
        space = next(filter(None, stated), 0)
        if alloca.opcode != "alloca" or space == Space.LOCAL or (context.is_nvidia and not space):
            continue
        if any(token.text[0] == '"' for token in alloca.tokens):  # The layout names the space.
            continue
        if space:
            message = (
                f"an `alloca` is on its thread's stack, and cannot be in address space {space};"
                " declare a global variable there instead"
            )
            yield Finding(function, alloca.span, message)
        else:
            message = "an AMD GPU's stack is `addrspace(5)`; allocate there and cast the pointer"
            yield Finding(function, alloca.span, message, _to_private(function, alloca))


def _to_private(function: Entity, alloca: Instruction) -> list[Repair]:
    parts = [part for part in split_commas(alloca.tokens) if part[0].text[0] != "!"]
    slot = canonical('%"private.' + alloca.result[1:].strip('"') + '"')
    is_taken = slot in _names(function)
    if alloca.result in _with_lifetimes(function):  # A marker takes an `alloca`, and no cast.
        return []
    if not alloca.result or not parts or is_taken or parts[-1][0].text == "addrspace":
        return []
    end = parts[-1][-1].end
    cast = f"\n  {alloca.result} = addrspacecast ptr addrspace(5) {slot} to ptr"
    edits = [
        Edit(alloca.start, alloca.opcode_span.start, f"{slot} = "),
        Edit(end, alloca.span.end, f", addrspace(5){function.text[end : alloca.span.end]}{cast}"),
    ]
    return [Repair("Allocate in `addrspace(5)`", [(function, edit) for edit in edits], True)]


@fact
def _names(function: Entity) -> set[str]:
    """The names of its values and parameters, and of the blocks that something leads to."""
    return set(map(canonical, re.findall(f"%{NAME}", function.text)))


@fact
def _with_lifetimes(function: Entity) -> set[str]:
    markers = instructions_with(function, r"llvm\.lifetime\.")
    return {argument.name for call in markers for argument in call.arguments}


RULE = Rule(Severity.ERROR, in_function=_find, spares_dead_code=True)
