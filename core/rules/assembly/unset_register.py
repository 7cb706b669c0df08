"""An output of inline assembly that its template reads before it has written it."""

import re

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.inline_assembly import operands_in
from ptxbuild.core.rules.assembly_context import AssemblyContext, AssemblyFinding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_RESULTS = re.compile(r"\s*(?:\{[^}]*\}|\([^)]*\)|[^,\[]*)")
# These take an operand of which they may keep nothing.
_MAY_IGNORE = re.compile(r"v(?!ote)|selp|slct|prmt|bfi|cvt\.pack|wgmma")


def _find(context: AssemblyContext) -> AssemblyFinding | None:
    statement = context.statement
    outputs = (number for number, each in enumerate(statement.operands) if each.is_output)
    unset = {each for each in outputs if not statement.keeps_input(each)}
    for _, opcode, operands in context.instructions:
        results = _RESULTS.match(operands)
        assert results, "the pattern matches the empty text"
        read = unset.intersection(operands_in(operands[results.end() :]))
        if read and not _MAY_IGNORE.match(opcode):
            return AssemblyFinding(
                f"the template reads {statement.name_of(min(read))} before writing it, but that is"
                " only an output, and starts as anything; make it an input too"
            )
        unset.difference_update(operands_in(results[0]))
    return None


RULE = Rule(Severity.WARNING, in_assembly=_find, vendor=Vendor.NVIDIA)
