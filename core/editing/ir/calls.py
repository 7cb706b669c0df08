"""The signature of the call that is being written, and the argument that the cursor is in."""

import re

from ptxbuild.core.editing.answers import CallHelp
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import instruction_at
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import signature
from ptxbuild.core.ir.tokens import CLOSERS, OPENERS, canonical, span_of, tokenize
from ptxbuild.core.reference.lookup import lookup


def call_help(outline: Outline, offset: int) -> CallHelp | None:
    function = outline.entity_at(offset)
    if function is None or function.kind is not Kind.DEFINITION:
        return None
    if (found := _open_call(function, offset - outline.start(function))) is None:
        return None
    name, active = found
    callee = outline.by_name.get(name)
    is_own = callee is not None and callee.kind is Kind.DEFINITION
    entry = None if is_own or not name.startswith(("@llvm.", "@__nv_")) else lookup(name)
    if entry and entry.signature.startswith("declare"):  # It names the operands.
        callee = Entity(Kind.DECLARATION, name, entry.signature)
    if callee is None or callee.kind not in (Kind.DEFINITION, Kind.DECLARATION):
        return None
    if (header := signature(callee)) is None:
        return None

    meanings = {
        operand: meaning
        for part, meaning in (entry.parts if entry else ())
        for operand in re.findall(r"%\w+", part)
    }
    parameters = [
        (" ".join(callee.text[slice(*span_of(each.tokens))].split()), meanings.get(each.name, ""))
        for each in header.parameters
    ]
    is_variadic = bool(parameters) and parameters[-1][0] == "..."
    active = min(active, len(parameters) - 1) if is_variadic else active
    shown = CallHelp.of(f"{header.result} {name}(", parameters, active)
    return shown._replace(summary=entry.summary if entry else "")


def _open_call(function: Entity, offset: int) -> tuple[str, int] | None:
    """The callee whose parenthesis is still open at `offset`, and the commas since."""
    instruction = instruction_at(function, len(function.text[:offset].rstrip()))
    if instruction is None:
        return None
    brackets: list[tuple[str, int]] = []  # The token before each that is open, and its commas.
    previous = ""
    for token in tokenize(function.text, instruction.start, offset):
        if token.text in OPENERS:
            brackets.append((previous if token.text == "(" else "", 0))
        elif brackets and token.text in CLOSERS:
            brackets.pop()
        elif brackets and token.text == ",":
            brackets[-1] = brackets[-1][0], brackets[-1][1] + 1
        previous = token.text
    calls = ((canonical(name), commas) for name, commas in brackets if name.startswith("@"))
    return next(calls, None)
