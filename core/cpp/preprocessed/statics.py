"""Finds the static variables of device functions, through which one kernel can change another.

The compiler takes one that no kernel writes for a constant, and drops one that none reads. That
leaves no trace in the PTX, so only the text can tell that a slice would be wrong.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from ptxbuild.core.cpp.preprocessed.declarations import Declaration, Kind, Unit
from ptxbuild.core.cpp.preprocessed.heads import ATTRIBUTES, marks_in
from ptxbuild.core.cpp.preprocessed.tokens import without_literals

_BRACE_OR_STATIC = re.compile(r"\{|\}|static(?<!\wstatic)\b[^;{}=]*+")
_CONSTANT = re.compile(r"\bconstexpr\b|\bconst\b[^*&<>(),]*$")


def has_shared_static(unit: Unit) -> bool:
    """Whether a function that kernels may call has a static variable that can change."""
    return any(map(_has_shared_static, unit.declarations))


def _has_shared_static(declaration: Declaration) -> bool:
    if declaration.kind is Kind.LIBRARY:
        return _has_static_for_device(declaration.text)
    if declaration.kind not in (Kind.FUNCTION, Kind.OTHER) or "static" not in declaration.words:
        return False
    # A definition need not repeat that it is for the device, so any function counts.
    return any("(" in ATTRIBUTES.sub("", head) for head in _heads_around_statics(declaration.text))


@lru_cache(maxsize=32)  # An edit seldom changes a library.
def _has_static_for_device(library: str) -> bool:
    return any("device" in marks_in(head) for head in _heads_around_statics(library))


def _heads_around_statics(text: str) -> Iterator[str]:
    """What stands before each brace that is open at a static variable which can change."""
    text = without_literals(text)
    braces = [0]

    def statement(block: int, end: int) -> str:
        return text[max(block, text.rfind(";", block, end)) : end]

    for token in _BRACE_OR_STATIC.finditer(text):
        if token[0] == "{":
            braces.append(token.start())
        elif token[0] == "}":
            del braces[max(len(braces) - 1, 1) :]
        elif braces[1:] and _can_change(statement(braces[-1], token.end()).rpartition("}")[2]):
            yield from map(statement, braces, braces[1:])


def _can_change(variable: str) -> bool:
    """Shared memory does not count, since no two kernels have the same."""
    return not _CONSTANT.search(ATTRIBUTES.sub("", variable)) and "shared" not in marks_in(variable)
