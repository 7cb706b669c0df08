"""Finds where the declarations of a preprocessed text begin and end, also inside namespaces."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.base.edits import Span
from ptxbuild.core.cpp.preprocessed.heads import Head, read_head
from ptxbuild.core.cpp.preprocessed.tokens import LITERAL

_GAP = re.compile(r"(?>(?:\n\#\ \d.*|\s)*)")
_PASSED = rf"""\n\#.*|{LITERAL}|[\n']"""
_TO_PUNCTUATION = re.compile(rf"""(?>(?:[^{{}}();"'\n]++|{_PASSED})*)""")
_TO_BRACE = re.compile(rf"""(?>(?:[^{{}}"'\n]++|{_PASSED})*)""")
_DIGRAPH = re.compile("<%|%>")
# What may follow the braces of a member's initializer, or of a constraint.
_GOING_ON = (",", "{", "&", "|", ">", "(")


class UnreadableError(Exception):
    """The braces or quotes of a text do not add up."""


class Extent(NamedTuple):
    span: Span
    head: Head | None  # None for a pragma, and for what opens or closes a scope.
    body_start: int | None = None  # The opening brace of a function's definition.


def extents(text: str, start: int, end: int) -> Iterator[Extent]:
    """The declarations between two offsets. Raises UnreadableError."""
    if _DIGRAPH.search(text, start, end) and re.search(r'(?m)^[^"\n]*(?:<%|%>)', text[start:end]):
        raise UnreadableError
    while (start := _past(_GAP, text, start, end)) < end:
        yield (extent := _extent(text, start, end))
        start = extent.span.end


def _extent(text: str, start: int, end: int) -> Extent:
    if text[start] == "#":
        return Extent(
            Span(start, line_end if (line_end := text.find("\n", start)) > 0 else end), None
        )
    if text[start] == "}":
        return Extent(Span(start, start + 1), None)
    position, depth, head = start, 0, None
    while (position := _past(_TO_PUNCTUATION, text, position, end)) < end:
        sign, after = text[position], position + 1
        if sign == ";" and not depth:
            return Extent(Span(start, after), head or read_head(text[start:position]))
        if sign == "{" and depth:
            after = _past_braces(text, position, end)
        elif sign == "{":
            is_first, head = head is None, head or read_head(text[start:position])
            if head.opens_scope:
                return Extent(Span(start, after), None)
            after = _past_braces(text, position, end)
            if head.ends_at_brace and not text.startswith(_GOING_ON, _past(_GAP, text, after, end)):
                return Extent(Span(start, after), head, position if is_first else None)
            head = head._replace(name=None)
        elif sign in '}"':
            break
        depth += (sign == "(") - (sign == ")")
        position = after
    raise UnreadableError


def _past_braces(text: str, opening: int, end: int) -> int:
    position, depth = opening, 0
    while position < end and text[position] in "{}":
        depth += 1 if text[position] == "{" else -1
        if not depth:
            return position + 1
        position = _past(_TO_BRACE, text, position + 1, end)
    raise UnreadableError


def _past(pattern: re.Pattern[str], text: str, start: int, end: int) -> int:
    found = pattern.match(text, start, end)
    return found.end() if found else start
