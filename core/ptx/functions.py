"""Finds the functions in PTX, whoever wrote it, in one quick pass."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.scanning import braces_end, in_code
from ptxbuild.core.ptx.tokens import COMMENT_OR_STRING, NAME

_SKIPPED = COMMENT_OR_STRING.pattern
_GAP = rf"(?>(?:\s++|{_SKIPPED})*)"
_KEYWORDS = [re.compile(rf"\.{word}(?![\w:])") for word in ("entry", "func")]
_CODE_ONLY = re.compile(r'(?>(?:[^"/\n]++|/(?!/)|"(?>(?:[^"\\\n]|\\.)*)")*)')
_LINKAGE = re.compile(r"\.(?:visible|extern|weak)\s++\Z")
_RESULTS = rf'\((?>(?:[^)/"]++|{_SKIPPED}|/)*)\)'
_FUNCTION_NAME = re.compile(
    rf"{_GAP}(?:\.attribute\s*+\([^)]*+\)++{_GAP})?(?:{_RESULTS}{_GAP})?({NAME})"
)
_REST_OF_HEADER = re.compile(rf'(?>(?:[^{{;/".]++|{_SKIPPED}|\.pragma[^;{{]*+;|[./])*)')
_UNTIL_BRACE = re.compile(rf'(?>(?:[^{{}}/"]++|\{{[^{{}}/"]*+\}}|{_SKIPPED}|/)*)')


class FunctionText(NamedTuple):
    name: str
    kind: str  # `.entry` or `.func`.
    name_span: Span
    span: Span  # From its linkage to its closing brace or semicolon.
    body_start: int | None  # Its opening brace. None for a prototype.


def headers(text: str) -> Iterator[FunctionText]:
    """The functions, with their bodies unread: the span of one reaches to the next function."""
    keywords = list(_keywords(text))
    starts = [with_linkage(text, keyword.start()) for keyword in keywords]
    for keyword, (start, limit) in zip(keywords, pairwise([*starts, len(text)]), strict=True):
        name = _FUNCTION_NAME.match(text, keyword.end(), limit)
        if name and (header := _REST_OF_HEADER.match(text, name.end(), limit)):
            body_start = header.end() if text.startswith("{", header.end(), limit) else None
            span = Span(start, min(header.end() + 1, limit) if body_start is None else limit)
            yield FunctionText(name[1], keyword[0], Span(*name.span(1)), span, body_start)


def functions(text: str) -> Iterator[FunctionText]:
    for each in headers(text):
        start, limit = each.span  # The next function bounds the damage of a missing brace.
        end = each.body_start and braces_end(text, each.body_start, limit, _UNTIL_BRACE)
        yield each._replace(span=Span(start, end)) if end else each


def bodies(text: str) -> Iterator[tuple[str, Span]]:
    """Each function's name and the lines between its braces, as compilers lay those out.

    After a function they put no brace at the start of a line, though inline assembly may do so.
    """
    for name, _, _, (_, limit), start in headers(text):
        if start and text.startswith("{\n", start) and (end := text.rfind("\n}", start, limit)) > 0:
            yield name, Span(start + 2, max(end, start + 2))


def with_linkage(text: str, start: int) -> int:
    """Where the declaration begins whose keyword stands at `start`."""
    linkage = _LINKAGE.search(text, max(start - 40, 0), start)
    return linkage.start() if linkage else start


def _keywords(text: str) -> Iterator[re.Match[str]]:
    """Each `.entry` and `.func` outside comments and strings."""
    skipped = COMMENT_OR_STRING.finditer(text) if "/*" in text else ()
    comments = [each.span() for each in skipped if each[0].startswith("/*")]
    found = (keyword for pattern in _KEYWORDS for keyword in pattern.finditer(text))
    return in_code(sorted(found, key=re.Match.start), _CODE_ONLY, comments)
