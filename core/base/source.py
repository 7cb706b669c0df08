"""Source files as text, and the lines and columns of offsets into that text."""

import errno
import os
import re
import stat
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

from ptxbuild.core.base.edits import Edit, Rewrite, Span

MAX_FILE_BYTES = 256 << 20


def read_bytes(path: str) -> bytes:
    """A file's contents. Raises OSError for what is too large or could block, such as a pipe."""
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "not a regular file", path)
    if status.st_size > MAX_FILE_BYTES:
        raise OSError(errno.EFBIG, f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB", path)
    with open(path, "rb") as file:
        return file.read()


def write_bytes(path: str, data: bytes) -> None:
    """Writes a scratch file, without pathlib, whose import would slow every warm build."""
    with open(path, "wb") as file:
        file.write(data)


def saved_text(path: str) -> str:
    """A file's text. Empty if it cannot be read."""
    try:
        return decode(read_bytes(path))
    except OSError:
        return ""


def is_bitcode(data: bytes | str) -> bool:
    return isinstance(data, bytes) and data.startswith((b"BC\xc0\xde", b"\xde\xc0\x17\x0b"))


def decode(data: bytes) -> str:
    """The text that all offsets count in."""
    return with_plain_line_ends(decode_verbatim(data))


def decode_verbatim(data: bytes) -> str:
    """The text with its own line ends. Bytes that are not UTF-8 survive, for LLVM's strings."""
    return data.decode("utf-8-sig", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def with_plain_line_ends(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text) if "\r" in text else text


def edited(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Applies edits of the decoded text, and keeps the file's line ends and byte-order mark."""
    raw = data.decode("utf-8", "surrogateescape")
    line_ends = list(re.finditer(r"\r\n?|\n", raw))
    raw_starts = [int(raw.startswith("\ufeff")), *(match.end() for match in line_ends)]
    lines = Lines(decode(data))

    def for_raw(edit: Edit) -> Edit:
        (line, column), (end_line, end_column) = map(lines.position, edit[:2])
        line_end = line_ends[min(line, len(line_ends) - 1)][0] if line_ends else "\n"
        text = edit.text.replace("\n", line_end)
        return Edit(raw_starts[line] + column, raw_starts[end_line] + end_column, text)

    return encode(Rewrite(raw, map(for_raw, edits)).text)


class Lines:
    """A text by lines. Lines and columns count from 0, and a column counts characters."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def starts(self) -> list[int]:
        lengths = (len(line) + 1 for line in self.text.split("\n")[:-1])
        return list(accumulate(lengths, initial=0))

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self.starts, offset) - 1
        return line, offset - self.starts[line]

    def offset(self, line: int, column: int) -> int:
        """The offset of a position. One past the end of a line or of the text stops there."""
        if line >= len(self.starts):
            return len(self.text)
        return self.starts[line] + min(column, len(self[line]))

    def span_of(self, line: int) -> Span:
        """The span of a line, without the white space around its text."""
        text = self[line]
        indent = len(text) - len(text.lstrip())
        return Span(indent, max(len(text.rstrip()), indent)).shifted(self.starts[line])

    def __getitem__(self, line: int) -> str:
        end = self.text.find("\n", self.starts[line])
        return self.text[self.starts[line] : end if end >= 0 else None]
