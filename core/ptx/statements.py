"""Groups PTX tokens into instructions and directives, without judging them."""

from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.ptx.tokens import Kind, Token, tokenize

# These end with their line; everything else ends with a semicolon or the brace of a body.
_LINE_DIRECTIVES = frozenset({".version", ".target", ".address_size", ".file", ".loc"})
_NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class Statement(NamedTuple):
    """An instruction without its guard, or a directive. `head` is its opcode or first word."""

    head: Token
    rest: list[Token]

    def operands(self) -> list[list[Token]]:
        operands: list[list[Token]] = [[]] if self.rest else []
        depth = 0
        for token in self.rest:
            depth += _NESTING.get(token.text, 0)
            if token.text == "," and depth == 0:
                operands.append([])
            else:
                operands[-1].append(token)
        return operands


def statements(text: str) -> Iterator[Statement]:
    """Each statement in order. Labels, comments and the braces of blocks are skipped."""
    tokens = [token for token in tokenize(text) if token.kind is not Kind.COMMENT]
    index = 0
    while index < len(tokens):
        head = tokens[index]
        following = tokens[index + 1].text if index + 1 < len(tokens) else ""
        if head.text in ("{", "}", ";"):
            index += 1
        elif head.text == "@":
            index += 3 if following == "!" else 2
        elif head.kind is Kind.WORD and following == ":":
            index += 2
        else:
            end = _statement_end(text, tokens, index)
            yield _join_modifiers(head, tokens[index + 1 : end])
            index = end


def _statement_end(text: str, tokens: list[Token], first: int) -> int:
    head = tokens[first]
    braces_open_body = head.kind is Kind.DIRECTIVE
    for index in range(first + 1, len(tokens)):
        token = tokens[index]
        if token.text == ";" or (token.text == "{" and braces_open_body):
            return index
        if head.text in _LINE_DIRECTIVES and "\n" in text[tokens[index - 1].end : token.start]:
            return index
        braces_open_body &= token.text != "="
    return len(tokens)


def _join_modifiers(head: Token, rest: list[Token]) -> Statement:
    """The statement with its modifiers in its head, also those apart, as in `ld .global`."""
    if head.kind is not Kind.WORD:
        return Statement(head, rest)
    count = next((i for i, token in enumerate(rest) if token.kind is not Kind.DIRECTIVE), len(rest))
    opcode = head.text + "".join(token.text for token in rest[:count])
    return Statement(head._replace(text=opcode), rest[count:])
