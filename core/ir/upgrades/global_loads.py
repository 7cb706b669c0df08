"""`ldu` and `ldg`, whose alignment has moved from `!align` to a second argument."""

import re
from collections.abc import Iterator

from ptxbuild.core.base.edits import Edit
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import Instruction, instructions_with
from ptxbuild.core.ir.layout import without_aliases
from ptxbuild.core.ir.metadata import elements
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import parameters
from ptxbuild.core.ir.tokens import integer, text_at
from ptxbuild.core.ir.types import Form, Type
from ptxbuild.core.ir.upgrades.upgrade import Upgrade, insertion

GLOBAL_LOAD = r"llvm\.nvvm\.ld[ug]\."


def natural_alignment(loaded: Type) -> int:
    if loaded.form is Form.VECTOR:
        return 1 << (loaded.number * natural_alignment(loaded.parts[0]) - 1).bit_length()
    return 8 if loaded.form is Form.POINTER else max(loaded.number // 8, 1)


def attached_alignment(load: Instruction, outline: Outline) -> tuple[int, Edit] | None:
    """The value of the call's `!align`, and the edit that removes it."""
    tokens = load.tokens
    for index, token in enumerate(tokens):
        if token.text == "!align" and (node := outline.by_name.get(text_at(tokens, index + 1))):
            values = elements(node)
            if values and (alignment := integer(values[0][-1].text)):
                return alignment, Edit(tokens[index - 1].start, tokens[index + 1].end, "")
    return None


def _alignments(entity: Entity, outline: Outline) -> Iterator[Edit]:
    is_declaration = entity.kind is Kind.DECLARATION and re.match(GLOBAL_LOAD, entity.name[1:])
    if is_declaration and len(declared := parameters(entity)) == 1:
        yield insertion(declared[0].tokens[-1].end, ", i32")
    for load in instructions_with(entity, GLOBAL_LOAD):
        if load.call and len(load.arguments) == 1 and re.match(GLOBAL_LOAD, load.callee[1:]):
            stated = attached_alignment(load, outline)
            loaded = without_aliases(load.call.result, outline)
            alignment = stated[0] if stated else natural_alignment(loaded)
            yield insertion(load.arguments[0].tokens[-1].end, f", i32 {alignment}")
            if stated:
                yield stated[1]


UPGRADES = (
    Upgrade("`ldu` and `ldg`, which now take their alignment", "nvvm.ld", GLOBAL_LOAD, _alignments),
)
