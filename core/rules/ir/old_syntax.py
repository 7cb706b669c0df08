"""IR in a form that LLVM 22 does not read by itself.

The build rewrites the syntax of LLVM 3, retired intrinsic names, NVVM's shuffles and votes, and the
literals of newer LLVM releases as it reads the file. Other tools, such as `llc`, do not. There is
one hint for each kind.

## Example

```llvm
define i32 @first(i32* %p) {
  %value = load i32* %p
  ret i32 %value
}
```

## Fix

`check --fix` makes the same changes in the file, and keeps its comments and layout. Typed pointers
stay, because LLVM still reads them.

```llvm
define i32 @first(i32* %p) {
  %value = load i32, i32* %p
  ret i32 %value
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Edit, Rewrite, Span
from ptxbuild.core.ir.tokens import tokenize
from ptxbuild.core.rules.ir_context import Context, Finding, Repair
from ptxbuild.core.rules.rule import Rule


def _find(context: Context) -> Iterator[Finding]:
    written = context.module.written
    by_kind: dict[str, list[Edit]] = {}
    for edit, what in context.module.upgrades.items():
        by_kind.setdefault(what, []).append(edit)
    # The kinds depend on each other, as a renamed call does on its new argument.
    edits = Rewrite(written.text, context.module.upgrades).edits
    entities = (written.entity_at(edit.start) for edit in edits)
    changes = [
        (entity, edit.shifted(-written.start(entity)))
        for entity, edit in zip(entities, edits, strict=True)
        if entity
    ]
    repair = Repair("Rewrite the file for LLVM 22", changes, keeps_meaning=True)
    for what, own in by_kind.items():
        start, end, _ = min(own)
        tokens = tokenize(written.text, start, max(end, start + 80))
        span = tokens[0].span if tokens else Span(start, end)
        more = f" ({len(own)} places)" if len(own) > 1 else ""
        yield Finding(None, span, f"LLVM 22 has another form for {what}{more}", [repair])


RULE = Rule(Severity.HINT, in_module=_find)
