"""Takes LLVM's PTX apart into function bodies, and puts bodies from many runs together again.

LLVM numbers labels, call sites and source files through the whole module. A body is kept as a
format string with a field for each such number, so that it fits at any place in any module.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ptxbuild.core.ptx.functions import bodies
from ptxbuild.core.ptx.numbering import ASSEMBLY_BEGIN, ASSEMBLY_END, Counter, numbers, renumbered

_FILE = re.compile(r"\t\.file\t(\d+) (.*)\n")
# Shared variables that only one function uses are declared in it, after its registers.
_SHARED_DECLARATIONS = re.compile(
    r"(?:(?:\t\.(?:local|reg) .*\n)+|\n)(?:\$L__func_begin\d+:\n(?:\t\.loc\t.*\n)?)?"
    r"((?:\t// demoted variable\n.*\n)+|\n)"
)
_FIRST_FIELD = 2
_COUNTERS = Counter.FUNCTION  # Those before it advance with each number that a body takes.


class UnstitchableError(Exception):
    """Parts would not add up to what LLVM writes for the whole module."""


class Body(NamedTuple):
    # Its fields: the function's number, its shared variables, its counted numbers, its files.
    template: str
    counts: Sequence[int]  # How many numbers it takes from each counter.
    files: Sequence[str]


class Function(NamedTuple):
    name: str
    preamble: str  # All that stands between the body before and this one.
    shared_declarations: str
    body: Body | None  # None in a skeleton, where the body comes from elsewhere.


class Skeleton(NamedTuple):
    functions: Sequence[Function]
    ending: str  # Without its `.file` lines.


def take_apart(ptx: str) -> Skeleton:
    """A module's functions, each with its body as a template. Raises UnstitchableError."""
    listed = list(bodies(ptx))
    ending = ptx[listed[-1][1].end if listed else 0 :]
    files = dict(_FILE.findall(ending))
    counters = [0] * _COUNTERS
    functions = []
    files_in_order: dict[str, None] = {}
    position = 0
    for name, (start, end) in listed:
        preamble = ptx[position:start]
        declarations = _SHARED_DECLARATIONS.match(ptx, start)
        # An odd brace in inline assembly ends a body early, or hides it.
        is_whole = ptx.count(ASSEMBLY_BEGIN, start, end) == ptx.count(ASSEMBLY_END, start, end)
        if not declarations or not is_whole or ASSEMBLY_BEGIN in preamble:
            raise UnstitchableError
        before, after = ptx[start : declarations.start(1)], ptx[declarations.end(1) : end]
        escaped = (part.replace("{", "{{").replace("}", "}}") for part in (before, after))
        body = _with_fields("{1}".join(escaped), counters, files)
        functions.append(Function(name, preamble, declarations[1], body))
        files_in_order |= dict.fromkeys(body.files)
        position = end
    if list(files_in_order) != list(files.values()) or ASSEMBLY_BEGIN in ending:
        raise UnstitchableError
    return Skeleton(functions, _FILE.sub("", ending))


def stitch(skeleton: Skeleton, by_name: Mapping[str, Body]) -> str:
    """The module's text, with the bodies that the skeleton lacks taken from `by_name`."""
    counters = [0] * _COUNTERS
    file_numbers: dict[str, int] = {}
    parts: list[str] = []
    for number, (name, preamble, shared_declarations, own_body) in enumerate(skeleton.functions):
        template, counts, files = own_body or by_name[name]
        fields: list[object] = [number, shared_declarations]
        for counter, count in enumerate(counts):
            fields += range(counters[counter], counters[counter] + count)
            counters[counter] += count
        fields += (file_numbers.setdefault(file, len(file_numbers) + 1) for file in files)
        parts += preamble, template.format(*fields)
    parts.append(skeleton.ending)
    parts += (f"\t.file\t{number} {file}\n" for file, number in file_numbers.items())
    return "".join(parts)


def _with_fields(template: str, counters: list[int], files: Mapping[str, str]) -> Body:
    """A body with fields for its numbers. It advances `counters` past those."""
    used = list(numbers(template))
    fields = {each: 0 for each in used if each.counter is Counter.FUNCTION}
    counts: list[int] = []
    for counter, first in enumerate(counters):
        drawn = sorted(each for each in used if each.counter == counter)
        # A number that LLVM drew and did not print would go unaccounted for.
        if [each.value for each in drawn] != list(range(first, first + len(drawn))):
            raise UnstitchableError
        fields |= {each: field for field, each in enumerate(drawn, _FIRST_FIELD + sum(counts))}
        counts.append(len(drawn))
        counters[counter] += len(drawn)
    located = [each for each in used if each.counter is Counter.FILE]
    if any(str(each.value) not in files for each in located):
        raise UnstitchableError
    fields |= {each: field for field, each in enumerate(located, _FIRST_FIELD + sum(counts))}
    template = renumbered(template, lambda number: f"{{{fields[number]}}}")
    return Body(template, counts, [files[str(each.value)] for each in located])
