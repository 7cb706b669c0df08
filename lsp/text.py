"""One version of a document's text, and conversions between LSP's positions and offsets."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from lsprotocol import types

from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.base.source import Lines, with_plain_line_ends
from ptxbuild.core.editing.buffer import edited

_BYTE_ORDER_MARK = "\ufeff"
# A codec whose code units are those of the position encoding, and the bytes in each.
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, eq=False)
class Text:
    """A text with plain line ends. That moves no position, since each is within its line."""

    lines: Lines
    encoding: str
    line_end: str

    @classmethod
    def of(cls, content: str, encoding: str) -> "Text":
        return cls(Lines(_plain(content)), encoding, "\r\n" if "\r\n" in content else "\n")

    @cached_property
    def source(self) -> str:
        """The text for the compiler. A blank stands for a byte-order mark, so offsets agree."""
        text = self.lines.text
        return " " + text[1:] if text.startswith(_BYTE_ORDER_MARK) else text

    @property
    def whole(self) -> Span:
        return Span(0, len(self.lines.text))

    def changed(self, change: types.TextDocumentContentChangeEvent) -> "Text":
        if not isinstance(change, types.TextDocumentContentChangePartial):
            return Text.of(change.text, self.encoding)
        edit = Edit(*self.span(change.range), _plain(change.text))
        return replace(self, lines=edited(self.lines, edit))

    def offset(self, position: types.Position) -> int:
        line, column = position.line, position.character
        if line < len(self.lines.starts) and not (before := self.lines[line][:column]).isascii():
            codec, size = _CODECS[self.encoding]
            column = len(before.encode(codec)[: column * size].decode(codec, "ignore"))
        return self.lines.offset(line, column)

    def span(self, range_: types.Range) -> Span:
        return Span(*sorted((self.offset(range_.start), self.offset(range_.end))))

    def place(self, offset: int) -> tuple[int, int]:
        """The line and the column, for answers too large to be made of `Position` objects."""
        line, column = self.lines.position(offset := min(offset, len(self.lines.text)))
        if not self.lines.text.isascii():
            column = self.width(self.lines.text[offset - column : offset])
        return line, column

    def width(self, text: str) -> int:
        codec, size = _CODECS[self.encoding]
        return len(text) if text.isascii() else len(text.encode(codec)) // size

    def position(self, offset: int) -> types.Position:
        return types.Position(*self.place(offset))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.start), self.position(span.end))

    def edit(self, edit: Edit) -> types.TextEdit:
        start, end, text = edit
        if self.lines.text.startswith(_BYTE_ORDER_MARK):  # Nothing may come before it.
            start, end = max(start, 1), max(end, 1)
        return types.TextEdit(self.range(Span(start, end)), text.replace("\n", self.line_end))


def _plain(content: str) -> str:
    text = with_plain_line_ends(content)
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)
