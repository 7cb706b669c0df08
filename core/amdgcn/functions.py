"""Finds the functions in AMDGPU assembly."""

import re
from collections.abc import Iterator

from ptxbuild.core.base.edits import Span

_BODY = re.compile(
    r"; -- Begin function (.+)\n(?s:(.*?))(?:\t\.section\t\.rodata|\n\.Lfunc_end\d+:)"
)


def bodies(assembly: str) -> Iterator[tuple[str, Span]]:
    """Each function's name, and the lines of its code."""
    for match in _BODY.finditer(assembly):
        yield match[1], Span(match.start(2), match.end(2) - match[2].endswith("\n"))
