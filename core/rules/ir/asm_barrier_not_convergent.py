"""A barrier in inline assembly whose call is not `convergent`.

LLVM does not read assembly. Without the attribute it may copy the call into both sides of a branch,
and threads then wait at different barriers.

## Example

```llvm
define void @meet() {
  call void asm sideeffect "bar.sync 0;", "~{memory}"()
  ret void
}
```

## Fix

`check --fix` adds the attribute. Give it to the functions that call this one too.

```llvm
define void @meet() convergent {
  call void asm sideeffect "bar.sync 0;", "~{memory}"() convergent
  ret void
}
```
"""

import re
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Edit
from ptxbuild.core.ir.attributes import call_has
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import instructions_with
from ptxbuild.core.ir.tokens import unquote
from ptxbuild.core.rules.ir_context import Context, Finding, Repair
from ptxbuild.core.rules.rule import Rule

# Barriers for a stated number of threads are left out: Triton writes those so, in finished code.
_BARRIER = re.compile(
    r"(?<![\w.])(?:(?:bar|barrier)(?:\.cta)?\.(?:sync(?:\.aligned)?\s+[^,;]{1,80}(?:;|\Z)|red)|s_barrier\b)"
)


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    for instruction in instructions_with(function, r"asm [^\n]{0,4000}bar"):
        call = instruction.call
        if not call or not call.assembly or call.closing >= len(instruction.tokens):
            continue
        is_barrier = _BARRIER.search(unquote(call.assembly.text))
        if is_barrier and not call_has(instruction, "convergent", context.outline):
            message = (
                "LLVM cannot see the barrier in this assembly, and may copy it into branches that"
                " only some threads take; mark the call `convergent`"
            )
            end = instruction.tokens[call.closing].end
            repair = Repair("Add `convergent`", [(function, Edit(end, end, " convergent"))], True)
            yield Finding(function, instruction.span, message, [repair])


RULE = Rule(Severity.WARNING, in_function=_find)
