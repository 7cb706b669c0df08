"""Numbers a function's unnamed values and blocks in order again, after lines came or went."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.editing.answers import Role
from ptxbuild.core.editing.ir.names import referent_of, written_names
from ptxbuild.core.editing.ir.renaming import PREDECESSORS
from ptxbuild.core.editing.ir.scope import scope
from ptxbuild.core.editing.ir.value_types import result_type
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import TERMINATORS, instruction_at, instructions
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.tokens import canonical, integer

_AFTER_LABEL = re.compile(r"\blabel\s+\Z")
_INCOMING_BLOCK = re.compile(r"\s*,\s*(%[^\s\]]+)\s*\]")


class _Numbered(NamedTuple):
    span: Span  # Of its name; empty if LLVM numbers it silently.
    is_label: bool
    start: int  # Where it becomes usable.
    new: int


def renumbering(outline: Outline, function: Entity) -> list[Edit]:
    """The edits, within the function. A number that is given twice means the nearest above."""
    if f"blockaddress({function.name}" in outline.text:
        return []  # Other functions name its blocks.
    by_old: dict[str, list[_Numbered]] = {}
    for old, numbered in _definitions(outline, function):
        by_old.setdefault(old, []).append(numbered)
    numbers = {each.span: each.new for alike in by_old.values() for each in alike}
    for name, span in [*written_names(function), *_in_comments(function)]:
        is_local = name in by_old and referent_of(outline, function, name, span).function
        if is_local and span not in numbers:
            numbers[span] = _meant(function, span, by_old[name]).new
    written = ((span, function.text[slice(*span)]) for span in sorted(numbers))
    edits = (
        (Edit(*at, "%" * (old[0] == "%") + str(numbers[at])), old) for at, old in written if old
    )
    return [edit for edit, old in edits if edit.text != old]


def _definitions(outline: Outline, function: Entity) -> Iterator[tuple[str, _Numbered]]:
    """Each thing that takes a number, with the name that it has now."""
    places = [
        (each.span, each.role is Role.LABEL, "" if each.is_implicit else each.name)
        for each in scope(function).declared
    ]
    for each in instructions(function):
        has_value = not each.result and each.opcode not in (*TERMINATORS, "store", "fence")
        if has_value and each.opcode[:1] != "#" and str(result_type(each, outline)) != "void":
            places.append((Span(each.start, each.start), False, ""))
    places.sort(key=lambda place: place[0])
    old = -1
    for new, (span, is_label, name) in enumerate(p for p in places if _is_numbered(p[2])):
        old = int(name[1:]) if name else old + 1
        own = None if is_label else instruction_at(function, span.start)
        yield f"%{old}", _Numbered(span, is_label, own.span.end if own else span.start, new)


def _is_numbered(name: str) -> bool:
    return not name or (name[1] != "-" and integer(name[1:]) is not None)


def _in_comments(function: Entity) -> Iterator[tuple[str, Span]]:
    for comment in PREDECESSORS.finditer(function.text):
        for name in re.finditer(r"%\d+\b", comment[0]):
            yield name[0], Span(*name.span()).shifted(comment.start())


def _meant(function: Entity, use: Span, alike: list[_Numbered]) -> _Numbered:
    """Which of those with one number a use refers to."""
    text, place = function.text, use.start
    instruction = instruction_at(function, place)
    is_label = instruction is None or bool(_AFTER_LABEL.search(text, instruction.start, place))
    if instruction and instruction.opcode == "phi":
        incoming = _INCOMING_BLOCK.match(text, use.end)
        is_label = incoming is None
        if incoming:  # The value is read at the end of that block.
            name = canonical(incoming[1])
            ends = (each.span.end for each in scope(function).blocks if each.label.name == name)
            place = next(ends, place)
    fitting = [each for each in alike if each.is_label == is_label] or alike
    return next((each for each in reversed(fitting) if each.start <= place), fitting[0])
