"""Follows a pointer back through offsets, casts and choices, to all that it may come from."""

from ptxbuild.core.base.edits import Span
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, Operand, instruction_at
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.pointers import Origin, accessed_pointer, origin
from ptxbuild.core.ir.tokens import Token, bracketed, canonical


def trail_ends(function: Entity, pointer: Operand) -> list[Origin]:
    """The origins of a pointer, by way of each `phi` and `select`."""
    ends, waiting, seen = [], [pointer], set()
    for each in waiting:  # It grows as we go.
        found = origin(function, each)
        if found.name in seen:
            continue
        seen.add(found.name)
        source = found.instruction
        if source and source.opcode == "select":
            waiting += source.operands[1:]
        elif source and source.opcode == "phi":
            typed = each.type._replace(number=found.space)
            waiting += (Operand(typed, value, value) for value, _ in incoming(source))
        elif found.name not in ("null", "undef", "poison"):
            ends.append(found)
    return ends


def incoming(phi: Instruction) -> list[tuple[list[Token], str]]:
    """Each value of a `phi`, with the block that it comes from."""
    openings = (index for index, token in enumerate(phi.tokens) if token.text == "[")
    pairs = (bracketed(phi.tokens, each) for each in openings)
    return [(e[0], canonical(e[1][0].text)) for e in pairs if len(e) == 2 and all(e)]


def where_pointer_is_made(outline: Outline, offset: int) -> Span | None:
    """The instruction that makes the pointer of the access at `offset`, if one does."""
    if (function := outline.entity_at(offset)) is None:
        return None
    start = outline.start(function)
    access = instruction_at(function, offset - start)
    pointer = access and accessed_pointer(access)
    made = (each.instruction for each in trail_ends(function, pointer)) if pointer else ()
    return next((each.span.shifted(start) for each in made if each), None)
