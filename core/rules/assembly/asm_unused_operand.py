"""An operand of inline assembly that its template never names.

The numbers in the template are likely off: an input is ignored, or an output is never written and
holds anything.

Operands that only pin a value in place are not reported: those of a template that names none,
those that are read and written, those in memory, and constants.

## Example

```llvm
define i32 @sum(i32 %a, i32 %b) {
  %sum = call i32 asm "add.s32 $0, $1, $1;", "=r,r,r"(i32 %a, i32 %b)
  ret i32 %sum
}
```

## Fix

Operands count from 0, outputs first. To keep one on purpose, name it in a comment of the template.

```llvm
define i32 @sum(i32 %a, i32 %b) {
  %sum = call i32 asm "add.s32 $0, $1, $2;", "=r,r,r"(i32 %a, i32 %b)
  ret i32 %sum
}
```
"""

import re

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.inline_assembly import operands_in
from ptxbuild.core.rules.assembly_context import AssemblyContext, AssemblyFinding
from ptxbuild.core.rules.rule import Rule

_REGISTER_KIND = re.compile(r"[bchrlqfdvsa]")


def _find(context: AssemblyContext) -> AssemblyFinding | None:
    statement = context.statement
    named = operands_in(statement.template)
    operands = statement.operands
    if not named or max(named) >= len(operands):
        return None
    used = {*named, *(operands[number].tied_to for number in named)}
    for number, operand in enumerate(operands):
        if number in used or not _REGISTER_KIND.fullmatch(operand.kind):
            continue
        if not operand.is_output:
            message = f"the template never reads {statement.name_of(number)}"
            twins = (n for n in named if operands[n] == operand._replace(span=operands[n].span))
            if (twice := next((n for n in twins if named.count(n) > 1), None)) is not None:
                message += f", and names {statement.name_of(twice)} more than once"
        elif not statement.keeps_input(number):
            message = (
                f"the template never writes {statement.name_of(number)}, so it may be anything"
            )
        else:
            continue
        related = [(operand.span, f"this is {statement.name_of(number)}")] if operand.span else []
        return AssemblyFinding(f"{message}; check the operands' numbers", related)
    return None


RULE = Rule(Severity.WARNING, in_assembly=_find)
