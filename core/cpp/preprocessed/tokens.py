"""The tokens of preprocessed C++, which has no comments and no macros."""

import re

_LETTER = r"[\w$\\\x80-\xff]"
WORD = rf"{_LETTER}++"
LINE_MARKER = r"\n\#\ \d.*"
# For speed, words are not matched as in `lexing.py`, so lookbehinds keep `1'000` and the `R` that
# ends a longer name from starting a literal.
LITERAL = (
    r"""(?:"(?:(?<=\WR")|(?<=\W[uUL]R")|(?<=\Wu8R"))"""
    r"""(?P<fence>[^\s()\\]{0,16})\((?s:.*?)\)(?P=fence)"|"(?>(?:[^"\\\n]|\\.)*)"|"""
    r"""'(?:(?<!\w')|(?<=\W[uUL]')|(?<=\Wu8')|(?<=\Wcase')|(?<=\Wreturn'))"""
    r"""(?>(?:[^'\\\n]|\\.)*)')"""
)

_WORD = re.compile(WORD)
_LITERAL_OR_MARKER = re.compile(rf"{LINE_MARKER}|{LITERAL}")
# Blanks count only between two characters that might have made one token.
_JOINABLE = r"""[\w$\\\x80-\xff"'.]"""
_OPERATOR = r"[-+*/%&|^<>=!:.\#\[]"
_EXPONENT = r"[\d.a-fA-FxX][eEpP]"  # A sign right after it is part of the number.
_LAYOUT = re.compile(
    rf"(?=[\s\"'])(?:(?P<literal>{LITERAL})"
    rf"|[ \t]*+(?P<line_end>\n)(?>(?:\#\ \d.*|\s)*)"
    rf"|(?:(?<={_JOINABLE})(?=[ \t]++{_JOINABLE})|(?<={_OPERATOR})(?=[ \t]++{_OPERATOR})"
    rf"|(?<={_EXPONENT})(?=[ \t]++[-+]))"
    rf"(?P<blank>[ \t])[ \t]*+|[ \t]++)"
)


def words(text: str) -> list[str]:
    """The names, keywords and numbers, and also what looks like those in strings."""
    return _WORD.findall(text)


def without_literals(text: str) -> str:
    """The text with blanks for its strings, characters and line markers."""
    return _LITERAL_OR_MARKER.sub(" ", text)


def without_layout(text: str) -> str:
    """The same tokens on the same lines of code, without line markers, blank lines or padding."""
    return _LAYOUT.sub(lambda each: each[each.lastgroup] if each.lastgroup else "", text)
