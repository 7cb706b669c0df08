"""Lays IR out as LLVM prints it, by changing only the blanks between tokens.

No line is joined or split, since a `ptxbuild:` comment speaks of its own line.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.base.diagnostics import Diagnostic, SourceError, refuse_nul_bytes
from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.ir.instructions import OPCODES, STATEMENT_START
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.tokens import CLOSERS, NAME, OPENERS, Token, tokenize_with_comments

_STEP = 2
_CLOSER_OF = dict(zip("([{<", ")]}>", strict=True))
_LABEL = re.compile(rf"{NAME}:")
_ARRAY_TYPE = re.compile(r"\[\s*\d+\s*x\b")
_BUNDLES = re.compile(r'\[\s*"')
_NAME_OR_NUMBER = re.compile(r"(?<=[%@])[-\w$.]++|[0-9]++")
_ASSIGNED_WORDS = ("triple", "datalayout", "source_filename")
_PACKED_ATTRIBUTES = ("allocsize", "vscale_range")  # LLVM puts no blank after their comma.


class _Bracket(NamedTuple):
    token: Token
    after: str  # The token before it.
    padding: str  # What stands just inside it.


def formatting_edits(text: str) -> list[Edit]:
    """The edits that format a text. Raises SourceError if a bracket or quote has no partner."""
    refuse_nul_bytes(text)
    return list(_Layout(text).edits())


class _Layout:
    """One pass over the tokens, which decides the blank before each."""

    def __init__(self, text: str) -> None:
        self._text = text
        outline = Outline(text)
        self._entity_starts = set(map(outline.start, outline.entities))
        self._bodies = {outline.start(e) + e.body_start for e in outline.definitions}
        self._open: list[_Bracket] = []
        self._body_depth = 0  # 1 within a function's braces.
        self._opcode = ""
        self._shift = 0  # How far the statement's first line moved. Its other lines follow.
        self._follows_remark = False  # The last token was a comment that stands beside code.
        self._last = ""  # The last token.
        self._end = 0  # Where that ends.
        # What follows from each kind of line that needs no edit. A compiler repeats a few kinds.
        self._tidy: dict[tuple[str, int, str, bool], tuple[str, str, bool]] = {}

    def edits(self) -> Iterator[Edit]:
        while first := next(tokenize_with_comments(self._text, self._end), None):
            gap, end = self._text[self._end : first.start], self._end
            _refuse_unreadable(gap, first)
            indent = " " * self._indent(first, len(gap.rpartition("\n")[2].expandtabs(_STEP)))
            if not self._last:
                yield from _changed(gap, end, indent)
            elif gap != "\n" + indent:
                yield from _line_break(gap, end, indent)
            yield from self._within_line(first)
        if self._open:
            unclosed = self._open[-1].token
            raise _unreadable(f"this `{unclosed.text}` is never closed", unclosed.span)
        rest = self._text[self._end :]
        _refuse_unreadable(rest, Token(";", len(self._text)))
        if self._last and "\n" in rest:
            yield from _line_break(rest, self._end, "", most=1)
        else:
            yield from _changed(rest, self._end, "\n" if self._last else "")

    def _within_line(self, first: Token) -> list[Edit]:
        """The edits after a line's first token. One like an earlier tidy line is passed over."""
        line_end = self._text.find("\n", first.start)
        line = self._text[first.start : line_end]
        needs_context = len(self._open) > self._body_depth or first.text in OPENERS or "{" in line
        if needs_context or line_end < 0:
            return list(self._spaces(first))
        shape = _NAME_OR_NUMBER.sub("0", line)
        kind = shape, self._body_depth, self._opcode, self._follows_remark
        if kind in self._tidy:
            self._last, self._opcode, self._follows_remark = self._tidy[kind]
            self._end = line_end
            return []
        around = self._open.copy()
        edits = list(self._spaces(first))
        if not edits and self._end == line_end and self._open == around:
            self._tidy[kind] = self._last, self._opcode, self._follows_remark
        return edits

    def _spaces(self, first: Token) -> Iterator[Edit]:
        self._pass(first)
        for token in tokenize_with_comments(self._text, self._end):
            if "\n" in (gap := self._text[self._end : token.start]):
                return
            _refuse_unreadable(gap, token)
            self._follows_remark = _is_comment(token.text)
            yield from _changed(gap, self._end, self._space(self._last, gap, token))
            self._pass(token)

    def _indent(self, token: Token, written: int) -> int:
        """The column for the first token of a line."""
        word, base = token.text, self._body_depth * _STEP
        is_nested = len(self._open) > self._body_depth
        self._follows_remark &= _is_comment(word) and written > base
        if _is_comment(word):
            is_placed = self._follows_remark or is_nested or not written
            return written if is_placed else base
        if is_nested and self._body_depth and self._opcode == "switch":
            return base if word == "]" else base + _STEP
        if not is_nested:
            is_edge = word == "}" or token.start in self._bodies
            if is_edge or (self._body_depth and _LABEL.match(self._text, token.start)):
                return 0
            if self._starts_statement(token):
                column = base + _STEP * word.startswith("#dbg_")
                self._shift, self._opcode = column - written, ""
                return column
        return max(written + self._shift, base)

    def _starts_statement(self, token: Token) -> bool:
        if self._body_depth:
            return bool(STATEMENT_START.match(self._text, token.start))
        return token.start in self._entity_starts

    def _space(self, last: str, gap: str, token: Token) -> str:
        """What belongs between two tokens on one line."""
        word, inner = token.text, self._open[-1] if self._open else None
        if _is_comment(word):
            return gap or " "  # Comments are often lined up by hand.
        if word == ",":
            return ""
        if inner and (word in CLOSERS or last in OPENERS):
            return "" if word in CLOSERS and last in OPENERS else inner.padding
        if last == ",":
            return "" if inner and inner.after in _PACKED_ATTRIBUTES else " "
        if word == "(" and last[0] == "@":
            return ""
        is_assigned = word == "=" and (last[0] in "%@!#$^" or last in _ASSIGNED_WORDS)
        is_value = last == "=" and len(self._open) == self._body_depth and not self._is_key(token)
        follows_bracket = last in CLOSERS and word not in "*(:|"
        is_apart = is_assigned or is_value or follows_bracket or token.start in self._bodies
        return " " if gap or is_apart else ""

    def _is_key(self, value: Token) -> bool:
        """Whether the `=` before a token joins an attribute, as in `"key"="value"`."""
        return value.text[0] == '"' and self._text.endswith('"=', 0, value.start)

    def _pass(self, token: Token) -> None:
        word, last = token.text, self._last
        self._last = word.rstrip(" \t") if word[0] == ";" else word
        self._end = token.start + len(self._last)
        if word in OPENERS:
            self._open.append(_Bracket(token, last, " " * self._is_padded(last, token)))
            if token.start in self._bodies:
                self._body_depth = 1
        elif word in CLOSERS:
            if not self._open or _CLOSER_OF[self._open.pop().token.text] != word:
                raise _unreadable(f"this `{word}` closes nothing", token.span)
            if not self._open:
                self._body_depth = 0
        elif word in OPCODES and len(self._open) == self._body_depth:
            self._opcode = word

    def _is_padded(self, last: str, opener: Token) -> bool:
        if opener.text != "[":
            return opener.text == "{" and last != "!"
        is_incoming = self._opcode == "phi" and len(self._open) == self._body_depth
        if is_incoming and not _ARRAY_TYPE.match(self._text, opener.start):
            return True
        return bool(_BUNDLES.match(self._text, opener.start))


def _is_comment(word: str) -> bool:
    return word.startswith((";", "/*"))


def _changed(gap: str, start: int, wanted: str) -> list[Edit]:
    return [] if gap == wanted else [Edit(start, start + len(gap), wanted)]


def _line_break(gap: str, start: int, indent: str, most: int = 2) -> Iterator[Edit]:
    """Leaves at most that many line ends. They are not rewritten, so each keeps its kind."""
    *lines, rest = gap.split("\n", most)
    for line in lines:
        yield from _changed(line, start, "")
        start += len(line) + 1
    yield from _changed(rest, start, indent)


def _refuse_unreadable(gap: str, token: Token) -> None:
    word = token.text
    if stray := gap.strip(" \t\n"):
        start = token.start - len(gap) + gap.index(stray)
        raise _unreadable(f"U+{ord(stray[0]):04X} is no blank to LLVM", Span(start, start + 1))
    is_open_comment = word.startswith("/*") and not word[2:].endswith("*/")
    if is_open_comment or (word.count('"') == 1 and not _is_comment(word)):
        kind = "comment" if is_open_comment else "string"
        raise _unreadable(f"this {kind} is never closed", Span(token.start, token.start + 1))


def _unreadable(message: str, span: Span) -> SourceError:
    return SourceError(Diagnostic("syntax-error", message, span))
