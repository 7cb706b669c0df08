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
_MOST_SCOPES = 100  # That a label is sought in.

_Labels = dict[str, int]  # Those directly within one pair of braces, with their offsets.


def only_code(text: str) -> str:
    """The text on the same lines, without comments and strings."""
    return COMMENT_OR_STRING.sub(lambda each: blanked(each[0]), text)


def opcodes(code: str) -> dict[int, str]:
    """Each instruction's opcode, by its offset."""
    statements = re.finditer(_INSTRUCTION, code)
    return {each.start("opcode"): each["opcode"] for each in statements if each["opcode"]}


def jumps(code: str) -> Iterator[Jump]:
    """The jumps of one function. Inline assembly repeats labels, each in braces of its own."""
    tables: dict[str, list[str]] = {}
    scopes: list[_Labels] = [{}]
    found: list[tuple[re.Match[str], list[_Labels]]] = []
    for match in re.finditer(_FLOW, code):
        if match["open"]:
            scopes.append({})
        elif match["close"]:
            del scopes[max(len(scopes) - 1, 1) :]
        elif match["table"]:
            tables[match["label"]] = match["table"].replace(",", " ").split()
        elif match["label"]:
            scopes[-1][match["label"]] = match.start()
        else:
            found.append((match, scopes[-_MOST_SCOPES:]))
    for match, around in found:
        targets = {}
        for name in tables.get(match["target"], [match["target"]]):
            if labels := next((each for each in reversed(around) if name in each), None):
                targets[labels[name]] = name
        yield Jump(match.start(), match["guard"] or "", targets)
