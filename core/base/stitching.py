"""A module's code as a skeleton and function bodies, which may come from many runs of LLVM.

LLVM numbers labels, call sites and source files through the whole module. A body is kept as a
format string with a field for each such number, so that it fits at any place in any module.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ptxbuild.core.base.numbering import Counter, Numbering

_FIRST_FIELD = 2
_COUNTERS = Counter.FUNCTION  # Those before it advance with each number that a body takes.


class UnstitchableError(Exception):
    """Parts would not add up to what LLVM writes for the whole module."""


class Template(str):
    """A format string. It keeps its last filling, which an edit elsewhere seldom changes."""

    _last: tuple[object, str] = (None, "")

    def filled(self, fields: Sequence[object]) -> str:
        if (last := self._last)[0] != fields:
            last = self._last = fields, self.format(*fields)
        return last[1]


class Body(NamedTuple):
    # Its fields: the function's number, its inset, its counted numbers, its files.
    template: Template
    counts: Sequence[int]  # How many numbers it takes from each counter.
    files: Sequence[str]
    appendix: str = ""  # What it adds to the end of the module.

    @classmethod
    def of(cls, stored: Sequence[Any]) -> "Body":
        """A body, from one or from what JSON has made of one."""
        return stored if isinstance(stored, Body) else cls(Template(stored[0]), *stored[1:])


class Function(NamedTuple):
    name: str
    preamble: str  # All that stands between the body before and this one.
    inset: str  # Lines within the body that the rest of the module decides.
    body: Body | None  # None in a skeleton, where the body comes from elsewhere.


class Skeleton(NamedTuple):
    functions: Sequence[Function]
    ending: str  # Without what the bodies add to it.


class BodyReader:
    """Makes templates of one module's bodies, which it must be given in order."""

    def __init__(self, numbering: Numbering, files: Mapping[str, str]) -> None:
        self._numbering = numbering
        self._files = files
        self._counters = [0] * _COUNTERS

    def read(self, *around_inset: str) -> Body:
        escaped = (part.replace("{", "{{").replace("}", "}}") for part in around_inset)
        template = "{1}".join(escaped)
        used = list(self._numbering.numbers(template))
        fields = {each: 0 for each in used if each.counter is Counter.FUNCTION}
        counts: list[int] = []
        for counter, first in enumerate(self._counters):
            drawn = sorted(each for each in used if each.counter == counter)
            # A number that LLVM drew and did not print would go unaccounted for.
            if [each.value for each in drawn] != list(range(first, first + len(drawn))):
                raise UnstitchableError
            fields |= {each: field for field, each in enumerate(drawn, _FIRST_FIELD + sum(counts))}
            counts.append(len(drawn))
            self._counters[counter] += len(drawn)
        located = [each for each in used if each.counter is Counter.FILE]
        if any(str(each.value) not in self._files for each in located):
            raise UnstitchableError
        fields |= {each: field for field, each in enumerate(located, _FIRST_FIELD + sum(counts))}
        template = self._numbering.renumbered(template, lambda number: f"{{{fields[number]}}}")
        return Body(Template(template), counts, [self._files[str(e.value)] for e in located])


class Filled(NamedTuple):
    """A skeleton's functions with their bodies in place."""

    text: str  # Up to the ending.
    bodies: Sequence[Body]
    file_numbers: Mapping[str, int]


def fill(skeleton: Skeleton, by_name: Mapping[str, Body]) -> Filled:
    """Takes the bodies that the skeleton lacks from `by_name`. Either may be as JSON gave it."""
    counters = [0] * _COUNTERS
    file_numbers: dict[str, int] = {}
    parts: list[str] = []
    bodies = []
    for number, (name, preamble, inset, own_body) in enumerate(skeleton.functions):
        bodies.append(body := Body.of(own_body or by_name[name]))
        fields: list[object] = [number, inset]
        for counter, count in enumerate(body.counts):
            fields += range(counters[counter], counters[counter] + count)
            counters[counter] += count
        fields += (file_numbers.setdefault(file, len(file_numbers) + 1) for file in body.files)
        parts += preamble, body.template.filled(fields)
    return Filled("".join(parts), bodies, file_numbers)
