"""Inline assembly that writes an output before it has read its inputs, and does not say so.

The compiler takes all inputs to be read first, and may give an output the register of one of them.
A later instruction then reads the output in place of that input.

PTX has as many registers as it likes and seldom shares one, so on NVIDIA the rule speaks only where
the generated code does.

## Example

```llvm
; ptxbuild: arch=gfx90a
target triple = "amdgcn-amd-amdhsa"
define float @square_plus(float %x) {
  %y = call float asm "v_mul_f32 $0, $1, $1\\0Av_add_f32 $0, $0, $1", "=v,v"(float %x)
  ret float %y
}
```

## Fix

Put `&` in the output's constraint, or work in a register of the template's own.

```llvm
; ptxbuild: arch=gfx90a
target triple = "amdgcn-amd-amdhsa"
define float @square_plus(float %x) {
  %y = call float asm "v_mul_f32 $0, $1, $1\\0Av_add_f32 $0, $0, $1", "=&v,v"(float %x)
  ret float %y
}
```
"""

import re
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.inline_assembly import operands_in
from ptxbuild.core.rules.assembly_context import AssemblyContext, AssemblyFinding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_MOVE = re.compile(r"(?:[vs]_)?mov[._][bsuf](?:16|32|64)(?:_e32)?$")
_FIRST_OPERAND = re.compile(r"\s*(?:\{[^}]*\}|[^,]*)")


def _find(context: AssemblyContext) -> AssemblyFinding | None:
    statement = context.statement
    if not (pairs := list(_late_reads(context))):
        return None
    if context.code.vendor is Vendor.NVIDIA:
        copies = [each.registers for each in context.copies]
        pairs = [(o, i) for o, i in pairs if any(each[o] == each[i] for each in copies)]
    else:
        pairs = [(o, i) for o, i in pairs if not statement.keeps_input(o)]
    for output, input_ in pairs:
        constraint = statement.operands[output].constraint
        return AssemblyFinding(
            f"{statement.name_of(output)} is written before {statement.name_of(input_)} is last"
            " read, and the two may share a register; make its constraint"
            f" `{constraint[0]}&{constraint[1:]}`"
        )
    return None


def _late_reads(context: AssemblyContext) -> Iterator[tuple[int, int]]:
    """Each output that is no early clobber, with each input of its class that is read later."""
    operands = dict(enumerate(context.statement.operands))
    outputs = {n for n, each in operands.items() if each.is_output and "&" not in each.constraint}
    inputs = {n for n, each in operands.items() if not each.is_output}
    written: dict[int, int | None] = {}  # Each with the operand that it is a mere copy of.
    for guard, opcode, text in context.instructions:
        for read in sorted(inputs.intersection(operands_in(guard + text))):
            harmful = (each for each, original in written.items() if original != read)
            yield from (
                (each, read) for each in harmful if operands[each].kind == operands[read].kind
            )
        # Whatever is under a guard may be one of two ways, of which only one runs.
        if not guard and (first := _FIRST_OPERAND.match(text)) and "[" not in first[0]:
            named = operands_in(text)
            original = named[1] if _MOVE.match(opcode) and len(named) == 2 else None
            written |= dict.fromkeys(sorted(outputs.intersection(operands_in(first[0]))), original)


RULE = Rule(Severity.WARNING, in_assembly=_find)
