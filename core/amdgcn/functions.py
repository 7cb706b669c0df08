"""Finds the functions and variables in AMDGPU assembly."""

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


def kernels(assembly: str) -> set[str]:
    """The names of the kernels and shaders."""
    functions = assembly.split("; -- Begin function ")[1:]
    return {each.partition("\n")[0] for each in functions if "\n; Kernel info:" in each}


def variables(assembly: str) -> Iterator[tuple[str, Span]]:
    """Each variable's name, and the lines of its data."""
    for match in re.finditer(r"\t\.type\t(\S+),@object(?s:.*?)\t\.size\t.*", assembly):
        yield match[1], Span(*match.span())
