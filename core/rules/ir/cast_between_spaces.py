"""An `addrspacecast` from one specific address space to another.

The memories do not overlap, so no address in one means anything in the other. LLVM compiles the
cast to an undefined value without a word. A function that tests a pointer's space first is left
alone, since optimisers leave such casts on paths that never run.

## Example

```llvm
define ptx_kernel void @poke(ptr addrspace(1) %buffer) {
  %p = addrspacecast ptr addrspace(1) %buffer to ptr addrspace(3)
  store i32 7, ptr addrspace(3) %p
  ret void
}
```

## Fix

Cast only to or from the generic space. To have the data in another memory, copy it.

```llvm
define ptx_kernel void @poke(ptr addrspace(1) %buffer) {
  %p = addrspacecast ptr addrspace(1) %buffer to ptr
  store i32 7, ptr %p
  ret void
}
```
"""

import re
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.tokens import closing_index, span_of, text_at, tokenize
from ptxbuild.core.ir.types import read_type
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

# Spaces with the same name here are views of one memory.
_MEMORIES = {
    Vendor.NVIDIA: {1: "global", 3: "shared", 7: "shared", 4: "constant", 5: "local", 6: "tensor"},
    Vendor.AMD: {1: "global", 4: "global", 6: "global", 2: "GDS", 3: "LDS", 5: "private"},
}
_SUSPECT = re.compile(
    r"addrspacecast[^\n]{0,400}?addrspace\([^\n]{0,400}? to [^\n,]{0,200}?addrspace\("
)
_SPACE_TESTS = re.compile(r"@llvm\.(?:nvvm\.isspacep|amdgcn\.is)\.")


def _in_initializers(context: Context) -> Iterator[Finding]:
    for entity in context.variables:
        yield from _find(entity, context)


def _find(entity: Entity, context: Context) -> Iterator[Finding]:
    memories = _MEMORIES[context.target.vendor]
    for span, source, result in _casts(entity):
        if source in memories and result in memories and memories[source] != memories[result]:
            message = (
                f"a pointer to {memories[source]} memory cannot be cast to {memories[result]}"
                " memory; cast only to or from the generic space, or copy the data"
            )
            yield Finding(entity, span, message)


@fact
def _casts(entity: Entity) -> list[tuple[Span, int, int]]:
    if not _SUSPECT.search(entity.text) or _SPACE_TESTS.search(entity.text):
        return []
    tokens = tokenize(entity.text)
    casts = []
    for index, token in enumerate(tokens):
        if token.text == "addrspacecast":
            source = read_type(tokens, index + 1 + (text_at(tokens, index + 1) == "("))
            to = source.end if source else len(tokens)
            while to < len(tokens) and tokens[to].text != "to":
                to = closing_index(tokens, to) + 1
            if source and (result := read_type(tokens, to + 1)):
                span = span_of(tokens[index : result.end])
                casts.append((span, source.type.space or 0, result.type.space or 0))
    return casts


RULE = Rule(Severity.ERROR, in_module=_in_initializers, in_function=_find, spares_dead_code=True)
