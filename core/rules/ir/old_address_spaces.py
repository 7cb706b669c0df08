"""AMDGPU IR with the address spaces of LLVM 6 and older.

Constant memory was 2, flat 4 and private 0. Today those numbers mean GDS, constant and flat, so the
code would read the wrong memory. No setting turns this off.

## Example

```llvm
; ptxbuild: arch=gfx900
@table = addrspace(2) constant [2 x i32] [i32 3, i32 5]
```

## Fix

Regenerate the IR with a newer front end, or renumber it.

```llvm
; ptxbuild: arch=gfx900
@table = addrspace(4) constant [2 x i32] [i32 3, i32 5]
```
"""

import re
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Span
from ptxbuild.core.ir.entity import Kind
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.tokens import find_in_code
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_OLD_LAYOUT = r"-p:32:32|-p2:64"
_CONSTANT_IN_SPACE_2 = (
    r"addrspace\(2\) (?:externally_initialized )?constant"
    r"|addrspace\(2\)\*? (?:inreg|byval|@llvm\.amdgcn\.[\w.]+\.ptr\()"
)
# Only these have a use for GDS, so without them a typed pointer to space 2 means constant memory.
_GDS_USE = (
    r"llvm\.amdgcn\.(?:ds|atomic)\."
    r"|(?:atomicrmw|cmpxchg|store \w+ [^\s,]+,) [^\n,]{0,80}addrspace\(2\)"
)
_MESSAGE = (
    "this uses the address spaces of LLVM 6 and older, which LLVM 7 renumbered; regenerate it, or"
    " renumber constant memory from 2 to 4, flat from 4 to 0 and private from 0 to 5"
)


def _find(context: Context) -> Iterator[Finding]:
    if first := next(_signs_of_age(context.module.written), None):
        yield Finding(None, first, _MESSAGE)


def _signs_of_age(outline: Outline) -> Iterator[Span]:
    for layout in outline.all(Kind.DATA_LAYOUT):
        if re.search(_OLD_LAYOUT, layout.text):
            yield outline.span(layout)
    if "addrspace(2)" in outline.text:
        uses_gds = re.search(_GDS_USE, outline.text)
        evidence = _CONSTANT_IN_SPACE_2 + ("" if uses_gds else r"|addrspace\(2\)\*")
        yield from (each.span for each in find_in_code(evidence, outline.text))


RULE = Rule(Severity.ERROR, in_module=_find, vendor=Vendor.AMD, can_ignore=False)
