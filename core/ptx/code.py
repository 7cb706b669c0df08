"""Finds the instructions and jumps in PTX of any layout, more quickly than a parser would."""

import re
from collections.abc import Iterator

from ptxbuild.core.base.code import Jump, blanked
from ptxbuild.core.ptx.tokens import COMMENT_OR_STRING, NAME

# Few commands need these patterns, so they are not compiled ahead.
_GUARD = r"(?:@(?P<guard>!?[\w$%]++)\s++)?"
_INSTRUCTION = (
    rf"(?:\A|;|\{{)(?>(?:[\s{{}}]++|\.loc\s.*|{NAME}\s*+:(?!:))*)"
    rf"(?:{_GUARD}(?P<opcode>[a-z][\w.:]*+)[^;]*+)?"
)
_FLOW = (
    r"(?P<open>\{)|(?P<close>\})|(?<![\w$%.:])(?:"
    rf"(?P<label>{NAME})\s*+:(?!:)(?:\s*+\.branchtargets(?P<table>[^;]*+))?"
    rf"|{_GUARD}(?:(?:ret|exit|trap)(?:\.uni)?\s*+;"
    rf"|(?:bra(?:\.uni)?\s|brx\.idx[^,;]*+,)\s*+(?P<target>{NAME})))"
)

_Scope = tuple[int, ...]  # The braces around a place, by their offsets.


def only_code(text: str) -> str:
    """The text on the same lines, without comments and strings."""
    return COMMENT_OR_STRING.sub(lambda each: blanked(each[0]), text)


def opcodes(code: str) -> dict[int, str]:
    """Each instruction's opcode, by its offset."""
    statements = re.finditer(_INSTRUCTION, code)
    return {each.start("opcode"): each["opcode"] for each in statements if each["opcode"]}


def jumps(code: str) -> Iterator[Jump]:
    """The jumps of one function. Inline assembly repeats labels, each in braces of its own."""
    labels: dict[tuple[_Scope, str], int] = {}
    tables: dict[str, list[str]] = {}
    found: list[tuple[re.Match[str], _Scope]] = []
    scope: _Scope = ()
    for match in re.finditer(_FLOW, code):
        if match["open"] or match["close"]:
            scope = (*scope, match.start()) if match["open"] else scope[:-1]
        elif match["table"]:
            tables[match["label"]] = match["table"].replace(",", " ").split()
        elif match["label"]:
            labels[scope, match["label"]] = match.start()
        else:
            found.append((match, scope))
    for match, scope in found:
        targets = {}
        for name in tables.get(match["target"], [match["target"]]):
            places = ((scope[:depth], name) for depth in range(len(scope), -1, -1))
            if innermost := next(filter(labels.__contains__, places), None):
                targets[labels[innermost]] = name
        yield Jump(match.start(), match["guard"] or "", targets)
