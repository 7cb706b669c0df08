"""Reads the statements of a hand-written function, and finds its way on after a broken one."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ptxbuild.core.ptx.outline import Function
from ptxbuild.core.ptx.tokens import Kind, Token, tokenize

_WITHOUT_SEMICOLON = (".loc", ".file", "#")
_ONLY_AT_START = ("@", ".reg", ".pragma", *_WITHOUT_SEMICOLON)
_SPACES = (".param", ".local", ".shared", ".global", ".const")


class Written(NamedTuple):
    """A statement as it stands, without its label and its semicolon."""

    guard: list[Token]
    tokens: list[Token]
    is_finished: bool


def written_statements(
    code: str, function: Function, is_opcode: Callable[[Token], bool]
) -> Iterator[Written]:
    """Each statement of a body. A line that starts with an opcode starts a new one."""
    end = function.declaration.span.end
    reader = _Reader(code, list(tokenize(code, function.body_start or end, end)), is_opcode)
    return reader.statements()


class _Reader(NamedTuple):
    code: str
    tokens: list[Token]
    is_opcode: Callable[[Token], bool]

    def statements(self) -> Iterator[Written]:
        index = 0
        while index < len(self.tokens):
            if self._text(index) in ("{", "}", ";"):
                index += 1
            elif self._is_label(index):
                index += 2
            else:
                head = index
                if self._text(index) == "@":
                    head += 1 + (self._text(index + 1) == "!")
                    head += not self._is_next_statement(head, head)
                end = self._end(index, head)
                is_finished = self._text(end) == ";" or self._text(index) in _WITHOUT_SEMICOLON
                yield Written(self.tokens[index:head], self.tokens[head:end], is_finished)
                index = end

    def _end(self, start: int, head: int) -> int:
        """The index of the semicolon, or of the first token that cannot be the statement's."""
        braces = parentheses = 0
        for index in range(head, len(self.tokens)):
            text = self._text(index)
            if text == ";" or (text == "}" and not braces):
                return index
            if index > start and self._starts_line(index):
                if self._text(start) in _WITHOUT_SEMICOLON:
                    return index
                is_guarded = index == head and self._text(index) != "@"  # By the line above.
                is_listed = parentheses and text[0] == "."  # A prototype's parameter.
                if not (is_guarded or is_listed) and self._is_next_statement(head, index):
                    return index
            braces += (text == "{") - (text == "}")
            parentheses += (text == "(") - (text == ")")
        return max(len(self.tokens), head)

    def _is_next_statement(self, head: int, index: int) -> bool:
        if index >= len(self.tokens) or not self._starts_line(index):
            return False
        token = self.tokens[index]
        if token.text in _SPACES:  # It may be a modifier, which comes before any name.
            return any(each.kind is Kind.WORD for each in self.tokens[head + 1 : index])
        if token.kind is Kind.WORD:
            return self._is_label(index) or self.is_opcode(token)
        return token.text in _ONLY_AT_START

    def _is_label(self, index: int) -> bool:
        return self.tokens[index].kind is Kind.WORD and self._text(index + 1) == ":"

    def _starts_line(self, index: int) -> bool:
        return "\n" in self.code[self.tokens[index - 1].end : self.tokens[index].start]

    def _text(self, index: int) -> str:
        return self.tokens[index].text if index < len(self.tokens) else ""
