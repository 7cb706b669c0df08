"""Finds the functions in PTX, whoever wrote it, in one quick pass."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ptxbuild.core.base.edits import Span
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


def functions(text: str) -> Iterator[FunctionText]:
    keywords = list(_keywords(text))
    starts = [with_linkage(text, keyword.start()) for keyword in keywords]
    # The next function bounds the damage of a missing brace.
    for keyword, (start, limit) in zip(keywords, pairwise([*starts, len(text)]), strict=True):
        if name := _FUNCTION_NAME.match(text, keyword.end(), limit):
            end = _skip(_REST_OF_HEADER, text, name.end(), limit)
            body_start = end if text.startswith("{", end, limit) else None
            end = min(end + 1, limit) if body_start is None else _body_end(text, end, limit)
            name_span = Span(*name.span(1))
            yield FunctionText(name[1], keyword[0], name_span, Span(start, end), body_start)


def bodies(text: str) -> Iterator[tuple[str, Span]]:
    """Each function's name and the lines between its braces, as compilers lay those out."""
    for name, _, _, (_, end), start in functions(text):
        if start is not None and text.startswith("{\n", start) and text.endswith("\n}", 0, end):
            yield name, Span(start + 2, max(end - 2, start + 2))


def with_linkage(text: str, start: int) -> int:
    """Where the declaration begins whose keyword stands at `start`."""
    linkage = _LINKAGE.search(text, max(start - 40, 0), start)
    return linkage.start() if linkage else start


def _keywords(text: str) -> Iterator[re.Match[str]]:
    """Each `.entry` and `.func` outside comments and strings."""
    skipped = COMMENT_OR_STRING.finditer(text) if "/*" in text else ()
    comments = [each.span() for each in skipped if each[0].startswith("/*")]
    known_code = 0
    found = (keyword for pattern in _KEYWORDS for keyword in pattern.finditer(text))
    for keyword in sorted(found, key=re.Match.start):
        start = keyword.start()
        before = bisect_right(comments, (start, start))
        comment_end = comments[before - 1][1] if before else 0
        known_code = max(known_code, comment_end, text.rfind("\n", known_code, start) + 1)
        if known_code <= start and _CODE_ONLY.fullmatch(text, known_code, start):
            known_code = start
            yield keyword


def _body_end(text: str, position: int, limit: int) -> int:
    depth = 0
    while position < limit:
        depth += 1 if text[position] == "{" else -1
        if depth == 0:
            return position + 1
        position = _skip(_UNTIL_BRACE, text, position + 1, limit)
    return limit


def _skip(pattern: re.Pattern[str], text: str, position: int, limit: int) -> int:
    skipped = pattern.match(text, position, limit)
    return skipped.end() if skipped else position
