"""Reads what stands before a declaration's braces or semicolon. It knows only plain functions.

A head is flattened first, so that a pattern can match it. `@` stands for a pair of parentheses with
all in it, `%` for angle brackets, and a backtick for `->`, whose `>` would close one of those:

    template <class T> auto f(A<T> a, int n = g(1)) -> B<T>
    template % auto f@ ` B%
"""

import re
from typing import NamedTuple

from ptxbuild.core.cpp.preprocessed.tokens import WORD, without_literals

ATTRIBUTES = re.compile(
    r"__attribute(?:__)?\s*\(\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\s*\)|\[\[[^][]*\]\]"
)
_MARK = re.compile(r"[(,:]\s*(global|device|host|constant|shared|managed)\s*(?=[,)\]])")
_PARENTHESES, _ANGLES = re.compile(r"\([^()]*\)"), re.compile(r"<[^<>]*>")
_DECORATION = re.compile(r"\b(?:__attribute__|alignas|noexcept|throw|__asm__)\s*@|\[\[[^][]*\]\]")
_FUNCTION = re.compile(
    rf"(?:{WORD}|::|[\s*&%])+(?<=[\s*&%])(?P<name>{WORD})\s*%?\s*@\s*(?:noexcept\s*)?"
    rf"(?:`(?:{WORD}|::|[\s*&%@])+)?"
)
_NOT_PLAIN = re.compile(
    rf"\b(?:operator|typedef|using|requires)\b|::\s*{WORD}\s*%?\s*@|\A{WORD}\s*@"
)
_TYPE = re.compile(r"\b(?:typedef|struct|class|union|enum)\b")
_SCOPE = re.compile(r"(?:inline\s+)?namespace\b[\w\s:]*|extern")


class Head(NamedTuple):
    """The start of a declaration."""

    name: str | None  # That of a plain function: no member, operator or constructor.
    marks: frozenset[str]  # As `marks_in` gives them.
    opens_scope: bool  # It is that of a namespace, or of `extern "C"`.
    ends_at_brace: bool  # It is that of any function, whose body no semicolon follows.


def read_head(text: str) -> Head:
    text = without_literals(text)
    flat = _DECORATION.sub(" ", folded(_PARENTHESES, "@", text))
    flat = re.sub(r"\bdecltype\s*@", "auto ", flat).replace("->", "`")
    flat = " ".join(folded(_ANGLES, "%", flat).split())
    function = None if _NOT_PLAIN.search(flat) else _FUNCTION.fullmatch(flat)
    is_data = "@" not in flat or "=" in flat or (_TYPE.search(flat) and not function)
    return Head(
        function and function["name"],
        marks_in(text),
        opens_scope=bool(_SCOPE.fullmatch(flat)),
        ends_at_brace=not is_data or bool(re.search(r"\boperator\b", flat)),
    )


def marks_in(text: str) -> frozenset[str]:
    """The attributes that say where code runs or data lives, such as `device` and `shared`."""
    return frozenset(_MARK.findall("".join(ATTRIBUTES.findall(text))))


def folded(innermost: re.Pattern[str], sign: str, text: str) -> str:
    """The text with a sign for each outermost pair of brackets and all that is in it."""
    count = 1
    while count:
        text, count = innermost.subn(sign, text)
    return text
