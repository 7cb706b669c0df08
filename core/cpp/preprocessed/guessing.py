"""Guesses what the preprocessor will make of an edited source, from what it made before."""

import re

from ptxbuild.core.base.edits import Edit, Rewrite
from ptxbuild.core.base.line_changes import common_ends
from ptxbuild.core.cpp.preprocessed.declarations import Unit

_COMMENT_OR_PADDING = re.compile(r"\s*(?://.*)?$")


def guessed(unit: Unit, path: str, old_source: str, new_source: str) -> bytes | None:
    """The likely text after an edit of some lines without macros. None for any other edit."""
    old, new = old_source.split("\n"), new_source.split("\n")
    head, tail = common_ends(old, new)
    removed, added = (list(map(_as_written, each[head : len(each) - tail])) for each in (old, new))
    stretches = [each for each in unit.stretches if each.path == path]
    around = [each for each in stretches if 0 < each.first_line <= head + 1]
    if removed == added or not around or not "".join(added).isascii():
        return None
    stretch = around[-1]
    lines = unit.text[stretch.start : stretch.end].split("\n")
    first = head + 3 - stretch.first_line  # After the marker, and the line end before that.
    if first >= len(lines) or lines[first : first + len(removed)] != removed:
        return None
    lines[first : first + len(removed)] = added
    edits = [Edit(stretch.start, stretch.end, "\n".join(lines))]
    for later in (each for each in stretches if each.start > stretch.start):
        before, after = (f"\n# {later.first_line + n}" for n in (0, len(added) - len(removed)))
        edits.append(Edit(later.start, later.start + len(before), after))
    return unit.encoded(Rewrite(unit.text, edits).text)


def _as_written(line: str) -> str:
    """A line as the preprocessor writes it."""
    code = _COMMENT_OR_PADDING.sub("", line, count=1)
    return " " * (len(code) - len(code.lstrip())) + " ".join(code.split())
