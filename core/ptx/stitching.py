"""Takes LLVM's PTX apart into function bodies, and puts bodies from many runs together again.

LLVM numbers labels, call sites and source files through the whole module. A body is kept as a
format string with a field for each such number, so that it fits at any place in any module.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

_OPEN, _CLOSE = "\n{\n", "\n}\n"
_ASSEMBLY_BEGIN, _ASSEMBLY_END = "// begin inline asm", "// end inline asm"
_FUNCTION_NAME = re.compile(r"\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([^\s(]+)")
_FILE = re.compile(r"\t\.file\t(\d+) (.*)\n")
# Shared variables that only one function uses are declared in it, after its registers.
_SHARED_DECLARATIONS = re.compile(
    r"(?:(?:\t\.(?:local|reg) .*\n)+|\n)(?:\$L__func_begin\d+:\n(?:\t\.loc\t.*\n)?)?"
    r"((?:\t// demoted variable\n.*\n)+|\n)"
)
# Inline assembly is the user's text, and is passed over. Each other number is in a known place.
_ASSEMBLY = rf"{_ASSEMBLY_BEGIN}(?s:.*?){_ASSEMBLY_END}"
_FUNCTION_NUMBER = re.compile(rf"({_ASSEMBLY})|(\$L__BB|__local_depot(?<![\w$]__local_depot))\d+")
_NUMBERED = re.compile(
    rf"({_ASSEMBLY})|(// callseq |\$L__(?:tmp|func_begin|func_end)|\t\.loc\t"
    r"|\tprototype_(?=\d+ : \.callprototype)|\), prototype_(?=\d+;))(\d+)"
)
_COUNTER_OF = {
    **dict.fromkeys(("// callseq ", "\tprototype_", "), prototype_"), 0),
    "$L__tmp": 1,
    "$L__func_begin": 2,
    "$L__func_end": 3,
}
_COUNTERS = 4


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
    bodies = list(function_bodies(ptx))
    ending = ptx[bodies[-1][2] if bodies else 0 :]
    files = dict(_FILE.findall(ending))
    counters = [0] * _COUNTERS
    functions = []
    files_in_order: dict[str, None] = {}
    position = 0
    for name, start, end in bodies:
        preamble = ptx[position:start]
        declarations = _SHARED_DECLARATIONS.match(ptx, start)
        if not name or not declarations:
            raise UnstitchableError
        before, after = ptx[start : declarations.start(1)], ptx[declarations.end(1) : end]
        template = "{1}".join(
            part.replace("{", "{{").replace("}", "}}") for part in (before, after)
        )
        body = _abstract(template, counters, files)
        functions.append(Function(name, preamble, declarations[1], body))
        files_in_order |= dict.fromkeys(body.files)
        position = end
    if list(files_in_order) != list(files.values()):
        raise UnstitchableError
    return Skeleton(functions, _FILE.sub("", ending))


def stitch(skeleton: Skeleton, bodies: Mapping[str, Body]) -> str:
    counters = [0] * _COUNTERS
    file_numbers: dict[str, int] = {}
    parts: list[str] = []
    for number, (name, preamble, shared_declarations, own_body) in enumerate(skeleton.functions):
        template, counts, files = own_body or bodies[name]
        fields: list[object] = [number, shared_declarations]
        for counter, count in enumerate(counts):
            fields += range(counters[counter], counters[counter] + count)
            counters[counter] += count
        fields += (file_numbers.setdefault(file, len(file_numbers) + 1) for file in files)
        parts += preamble, template.format(*fields)
    parts.append(skeleton.ending)
    parts += (f"\t.file\t{number} {file}\n" for file, number in file_numbers.items())
    return "".join(parts)


def function_bodies(ptx: str) -> Iterator[tuple[str, int, int]]:
    """Each function's name, and the offsets of the text between its braces."""
    end = 0
    while (opening := ptx.find(_OPEN, end)) >= 0:
        start = opening + len(_OPEN)
        names = _FUNCTION_NAME.findall(ptx, end, start)
        end = ptx.find(_CLOSE, start)
        while end >= 0 and ptx.rfind(_ASSEMBLY_BEGIN, start, end) > ptx.rfind(
            _ASSEMBLY_END, start, end
        ):
            end = ptx.find(_CLOSE, end + 1)
        if end < 0:
            raise UnstitchableError
        yield names[-1] if names else "", start, end


def with_function_number(code: str, number: str) -> str:
    """A function's code with the labels that it would have at another place in its module."""
    return _FUNCTION_NUMBER.sub(lambda match: match[1] or match[2] + number, code)


def _abstract(template: str, counters: list[int], files: Mapping[str, str]) -> Body:
    """Advances `counters`. A number that LLVM drew and did not print would go unaccounted for."""
    template = with_function_number(template, "{0}")
    distinct = {(mark, digits): None for _, mark, digits in _NUMBERED.findall(template) if mark}

    field_of: dict[tuple[str, str], int] = {}
    counts = []
    next_field = 2
    for counter in range(_COUNTERS):
        drawn = [mark for mark in distinct if _COUNTER_OF.get(mark[0]) == counter]
        offsets = {mark: int(mark[1]) - counters[counter] for mark in drawn}
        count = len(set(offsets.values()))
        if set(offsets.values()) != set(range(count)):
            raise UnstitchableError
        field_of |= {mark: next_field + offset for mark, offset in offsets.items()}
        counts.append(count)
        counters[counter] += count
        next_field += count
    located = [mark for mark in distinct if mark[0] not in _COUNTER_OF]
    if any(file_number not in files for _, file_number in located):
        raise UnstitchableError
    field_of |= {mark: next_field + index for index, mark in enumerate(located)}

    template = _NUMBERED.sub(lambda m: m[1] or f"{m[2]}{{{field_of[m[2], m[3]]}}}", template)
    return Body(template, counts, [files[file_number] for _, file_number in located])
