"""Finds a row of a large sorted, tab-separated data file without reading the whole file."""

import mmap
import os
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

DATA_FOLDER = os.path.join(os.path.dirname(__file__), "data")


class SortedTable:
    """A file of rows, sorted by their first column. Lines that start with `#` come first."""

    def __init__(self, file_name: str) -> None:
        self.path = os.path.join(DATA_FOLDER, file_name)

    def row(self, key: str) -> list[str] | None:
        wanted = key.encode(errors="replace") + b"\t"
        offset = bisect_left(range(len(self._text)), wanted, key=self._line_around)
        line = self._line_around(offset)
        return line.decode().rstrip("\r").split("\t") if line.startswith(wanted) else None

    def longest_prefix_row(self, dotted_name: str) -> list[str] | None:
        """The row of the name itself, or else of the name with the fewest last parts dropped."""
        while dotted_name:
            if row := self.row(dotted_name):
                return row
            dotted_name = dotted_name.rpartition(".")[0]
        return None

    def first_column(self) -> Iterator[str]:
        lines = self._text[:].decode().splitlines()
        return (line.partition("\t")[0] for line in lines if not line.startswith("#"))

    @cached_property
    def _text(self) -> mmap.mmap:
        with open(self.path, "rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def _line_around(self, offset: int) -> bytes:
        start = self._text.rfind(b"\n", 0, offset) + 1
        return self._text[start : self._text.find(b"\n", start)]
