"""Reads the calls of inline assembly in IR."""

import re

from ptxbuild.core.base.facts import fact
from ptxbuild.core.base.inline_assembly import AssemblyOperand, Dialect, InlineAssembly, placeholder
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import instructions_with
from ptxbuild.core.ir.tokens import unquote

_DIALECT = Dialect("$", "sideeffect", "~{memory}")
_DOLLAR = re.compile(r"\$(?:([0-9]{1,4})|\{([0-9]{1,4})(?::\w*)?\}|(\{:\w+\})|\$)")


@fact
def assembly_calls(function: Entity) -> list[InlineAssembly]:
    """Each call as a statement, whose span counts within the function."""
    statements = []
    for instruction in instructions_with(function, r"asm[\s\"]"):
        if (call := instruction.call) and call.assembly:
            at = instruction.tokens.index(call.assembly)
            constraints = [
                each for each in unquote(instruction.tokens[at + 2].text).split(",") if each
            ]
            statements.append(
                InlineAssembly(
                    instruction.span,
                    _DOLLAR.sub(_unescaped_dollar, unquote(call.assembly.text)),
                    tuple(AssemblyOperand(each) for each in constraints if each[0] != "~"),
                    "~{memory}" in constraints,
                    any(each.text == "sideeffect" for each in instruction.tokens[:at]),
                    _DIALECT,
                )
            )
    return statements


def _unescaped_dollar(match: re.Match[str]) -> str:
    if number := match[1] or match[2]:
        return placeholder(int(number))
    return placeholder(None) if match[3] else "$"
