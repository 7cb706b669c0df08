"""Finds the line of a 64-bit division, which nvcc loses when it puts a narrow one beside it."""

import re
from collections.abc import Iterable

from ptxbuild.core.languages.cpp.shown_files import ShownFiles
from ptxbuild.core.ptx.locations import SourceLine

REACH = 16  # Lines of PTX on either side that may tell.

_DIVISION = re.compile(r"\s*(?:div|rem)\.[su]64\b")
_OPERATOR = re.compile(r"%|(?<![*/])/(?![*/])")
_NEAREST_FIRST = (0, 1, 2, -1, 3, -2, -3)


def is_wide_division(instruction: str) -> bool:
    return _DIVISION.match(instruction) is not None


def line_of_division(neighbours: Iterable[SourceLine], files: ShownFiles) -> SourceLine | None:
    """The line with `/` or `%` that is nearest to those of the code around it, or the first."""
    known = [each for each in neighbours if each.line]
    is_amid_one_line = len(known) == 2 and known[0] == known[1]  # Perhaps that of a macro's use.
    for step in () if is_amid_one_line else _NEAREST_FIRST:
        for path, line in known:
            lines = files.open(path)[1]
            if 0 < line + step <= len(lines.starts):
                code = lines.text[slice(*lines.span_of(line + step - 1))].partition("//")[0]
                if _OPERATOR.search(code):
                    return SourceLine(path, line + step)
    return next(iter(known), None)
