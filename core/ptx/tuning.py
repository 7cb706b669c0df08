"""The directives between a kernel's parameters and its body, such as its launch bounds."""

import re

from ptxbuild.core.targets.launch import Shape

_DIRECTIVE = re.compile(r"\.(\w+)\s+(\d{1,9}(?:\s*,\s*\d{1,9}){0,2})")


def tuning_of(header: str) -> dict[str, Shape]:
    """The numbers after each directive of a header without comments. Those left out are 1."""
    found = {}
    for directive, listed in _DIRECTIVE.findall(header.rpartition(")")[2]):
        x, y, z, *_ = *map(int, listed.split(",")), 1, 1
        found[directive] = x, y, z
    return found
