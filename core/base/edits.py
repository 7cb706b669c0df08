"""Changes to a text that remember where each part of the result came from."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    """Offsets into a text; `end` is the first one outside."""

    start: int
    end: int

    def shifted(self, distance: int) -> "Span":
        return Span(self.start + distance, self.end + distance)


class Edit(NamedTuple):
    start: int
    end: int
    text: str

    def shifted(self, distance: int) -> "Edit":
        return Edit(self.start + distance, self.end + distance, self.text)


class Rewrite:
    """A text with edits applied. An edit that starts inside an earlier one is left out."""

    def __init__(self, original: str, edits: Iterable[Edit]) -> None:
        self.edits: list[Edit] = []
        self._starts: list[int] = []  # Where each edit's text begins in the result.
        parts: list[str] = []
        copied = length = 0
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start, -edit.end)):
            if edit.start < copied:
                continue
            parts += original[copied : edit.start], edit.text
            length += edit.start - copied
            self.edits.append(edit)
            self._starts.append(length)
            length += len(edit.text)
            copied = edit.end
        self.text = "".join([*parts, original[copied:]])

    def origin(self, offset: int) -> int:
        """The offset in the original. New text maps to the start of what it replaced."""
        index = bisect_right(self._starts, offset) - 1
        if index < 0:
            return offset
        edit = self.edits[index]
        past_edit = offset - self._starts[index] - len(edit.text)
        return edit.start if past_edit < 0 else edit.end + past_edit

    def original_span(self, span: Span) -> Span:
        start = self.origin(span.start)
        if span.end <= span.start:
            return Span(start, start)
        # The last character decides, since an edit may begin just where the span ends.
        last = span.end - 1
        index = bisect_right(self._starts, last) - 1
        is_new = index >= 0 and last < self._starts[index] + len(self.edits[index].text)
        return Span(start, self.edits[index].end if is_new else self.origin(last) + 1)
