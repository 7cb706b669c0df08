"""Reads the `asm` statements of C++. One that macros or `#if` have a part in is passed over."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.inline_assembly import AssemblyOperand, Dialect, InlineAssembly, placeholder
from ptxbuild.core.cpp.lexing import ASM_KEYWORDS
from ptxbuild.core.cpp.tokenizing import Token, closing_index, split, tokenize, word_at

_DIALECT = Dialect("%", "volatile", '"memory"')
_VOLATILE = ("volatile", "__volatile", "__volatile__")
_ESCAPES = {"n": "\n", "t": "\t", "r": " ", "\n": ""}
_PERCENT = re.compile(r"%(?:(?P<number>[0-9]{1,4})|(?P<unique>=)|%)")


@lru_cache(maxsize=64)
def read_statements(text: str) -> list[InlineAssembly]:
    if not re.search(r"asm(?:__)?\b", text):
        return []
    tokens = [part for each in tokenize(text) if each.text != "\n" for part in _colons_apart(each)]
    words = [each.text for each in tokens]
    starts = [index for index, word in enumerate(words) if word in ASM_KEYWORDS]
    parts = (slice(*each) for each in pairwise([*starts, len(words)]))  # They do not nest.
    return list(filter(None, (_statement(tokens[each], words[each]) for each in parts)))


def _colons_apart(token: Token) -> list[Token]:
    return [Token(":", token.start), Token(":", token.start + 1)] if token.text == "::" else [token]


def _statement(tokens: list[Token], words: list[str]) -> InlineAssembly | None:
    is_volatile = word_at(words, 1) in _VOLATILE
    opening = 1 + is_volatile
    if word_at(words, opening) != "(" or (end := closing_index(words, opening)) == len(words):
        return None
    first, *lists = split(words, range(opening + 1, end), [":"])
    if (template := _string(words[first.start : first.stop])) is None or len(lists) > 3:
        return None
    outputs, inputs, clobbers, *_ = (
        split(words, each) if each else [] for each in (*lists, *[range(0)] * 3)
    )
    operands = [_operand(tokens, words, each) for each in (*outputs, *inputs)]
    clobbered = [_string(words[each.start : each.stop]) for each in clobbers]
    if None in operands or None in clobbered:
        return None
    return InlineAssembly(
        Span(tokens[0].start, tokens[end].start + 1),
        _PERCENT.sub(_unescaped_percent, template),
        tuple(filter(None, operands)),
        "memory" in clobbered,
        is_volatile or not outputs,
        _DIALECT,
    )


def _operand(tokens: list[Token], words: list[str], part: range) -> AssemblyOperand | None:
    """An operand of the form `"r"(value)`."""
    constraint = _string(words[part.start : part.start + 1])
    if constraint is None or len(part) < 3 or closing_index(words, part[1]) != part[-1]:
        return None
    return AssemblyOperand(constraint, Span(tokens[part[0]].start, tokens[part[-1]].start + 1))


def _string(literals: Sequence[str]) -> str | None:
    """The value of adjacent string literals. None if there is anything else."""
    values = []
    for literal in literals:
        if raw := re.fullmatch(r'(?s)R"([^(]*)\((.*)\)\1"', literal):
            values.append(raw[2])
        elif literal.startswith('"'):
            values.append(re.sub(r"(?s)\\(.)", lambda e: _ESCAPES.get(e[1], e[1]), literal[1:-1]))
        else:
            return None
    return "".join(values) if values else None


def _unescaped_percent(match: re.Match[str]) -> str:
    if match["number"]:
        return placeholder(int(match["number"]))
    return placeholder(None) if match["unique"] else "%"
