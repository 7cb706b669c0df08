"""Finds the statement that LLVM's parser stopped at, and takes it out so that LLVM can go on."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.base.suggestions import closest
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import OPCODES, TERMINATORS, Instruction, instruction_at
from ptxbuild.core.ir.tokens import BLANK, NAME, canonical, text_at, tokenize

_BLOCK_END = re.compile(rf"{BLANK}?(?:{NAME}:|}}\Z)")
_GOING_ON = ("to", "unwind", "cleanup", "catch", "filter", "label", "align")
_FOR_EFFECT = (*TERMINATORS, "store", "fence", "call", "tail")


def statement_at(function: Entity, offset: int) -> Span | None:
    """The instruction at an offset, without the misspelt ones that the reader joined to it."""
    if (instruction := instruction_at(function, offset)) is None:
        return None
    for start, end in pairwise([*_starts(function, instruction), instruction.span.end + 1]):
        if offset < end and (tokens := tokenize(function.text, start, end - 1)):
            return Span(start, tokens[-1].end)
    return None


def ends_block(function: Entity, offset: int) -> bool:
    return bool(_BLOCK_END.match(function.text, offset))


def removal(function: Entity, statement: Span) -> list[Edit] | None:
    """Edits that leave nothing to miss the statement. None if it may be a label without colon."""
    tokens = tokenize(function.text, *statement)
    first = tokens[0].text
    last_line = function.text[slice(*statement)].rpartition("\n")[2].strip()
    if re.fullmatch(NAME, last_line) and last_line not in OPCODES:
        return None
    is_last = first in TERMINATORS or ends_block(function, statement.end)
    uses = _uses(function, canonical(first)) if first[0] == "%" else ()
    # `poison` has every type.
    return [Edit(*statement, "unreachable" * is_last), *(Edit(*use, "poison") for use in uses)]


def _starts(function: Entity, instruction: Instruction) -> Iterator[int]:
    """Where it starts, and each further line of it that is meant to be an instruction."""
    yield instruction.start
    last = ""
    for line in re.finditer(r"[^\n]+", instruction.text):
        start = instruction.start + line.start()
        if not (tokens := tokenize(function.text, start, start + len(line[0]))):
            continue
        word = tokens[0].text
        is_like_start = word[0] == "%" or (word not in _GOING_ON and closest(word, _FOR_EFFECT))
        if last and (text_at(tokens, 1) == "=" or (is_like_start and last not in ",=([{<")):
            yield tokens[0].start
        last = tokens[-1].text


def _uses(function: Entity, name: str) -> Iterator[Span]:
    """Where a value is read. A block may have the same name, by mistake."""
    tokens = tokenize(function.text, function.body_start)
    for index, token in enumerate(tokens):
        if token.text[0] == "%" and canonical(token.text) == name:
            before, after = text_at(tokens, index - 1), text_at(tokens, index + 1)
            if before != "label" and after != "=" and (before, after) != (",", "]"):
                yield token.span
