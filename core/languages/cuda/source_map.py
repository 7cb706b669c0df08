"""Traces nvcc's PTX to the source, by way of a second run with line information."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ptxbuild.core.artifacts.formats import PTX, is_instruction
from ptxbuild.core.base.diagnostics import WHOLE_FILE, Place, Spot
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.source import Lines
from ptxbuild.core.cpp.lexing import assembly_strings
from ptxbuild.core.cpp.preprocessed.summaries import Line
from ptxbuild.core.languages.cpp.files import span_of_line
from ptxbuild.core.languages.cpp.instantiations import PlacedFunction
from ptxbuild.core.languages.cpp.shown_files import ShownFiles
from ptxbuild.core.languages.cuda.wide_divisions import REACH, is_wide_division, line_of_division
from ptxbuild.core.ptx.locations import Origin, SourceLine, located, named_files
from ptxbuild.core.ptx.numbering import ASSEMBLY_BEGIN, ASSEMBLY_END
from ptxbuild.core.tools.nvcc.paths import is_in_project

_OPCODE = re.compile(r"[\s{]*(?:@\S+\s+)?([\w.:]+)")
_LINE = re.compile(r"\S.*")
_REACH_LINES = 8  # `asm volatile(` and the operands often have lines to themselves.


class _Layout(NamedTuple):
    """PTX by lines. A few origins serve many, so each has the number of one. 0 is for none."""

    lines: list[str]
    numbers: list[int]
    function_numbers: dict[str, int]
    bodies: dict[str, range]


class CudaSourceMap:
    """The source lines behind each line of PTX."""

    def __init__(self, layout: _Layout, origins: Sequence[Origin], files: ShownFiles) -> None:
        self._layout, self._origins, self._files = layout, origins, files
        self._ptx, self._numbers, self._function_numbers, self._bodies = layout

    @classmethod
    def traced(cls, ptx: str, ptx_with_lines: str, files: ShownFiles) -> "CudaSourceMap":
        layout = _Layout(ptx.split("\n"), [0] * (ptx.count("\n") + 1), {}, {})
        numbered: dict[Origin | None, int] = {None: 0}
        paths = named_files(ptx_with_lines)
        copies = {name: list(located(lines, paths)) for name, _, lines in _bodies(ptx_with_lines)}
        for name, first, lines in _bodies(ptx):
            traced = copies.get(name, [])
            layout.bodies[name] = range(first, first + len(lines))
            origin = next((origin for _, origin in traced if origin), ())
            layout.function_numbers[name] = numbered.setdefault(origin, len(numbered))
            code = [each for each in traced if PTX.is_code(each[0])]
            for line, at in PTX.align(lines, [text for text, _ in code]).items():
                if at is not None:
                    layout.numbers[first + line] = numbered.setdefault(code[at][1], len(numbered))
        return cls(layout, [origin or () for origin in numbered], files)

    def moved(self, files: ShownFiles, moves: Mapping[Line, Line | None]) -> "CudaSourceMap":
        """The map for a text with the same code on other lines."""
        origins = [
            tuple(SourceLine(*place) for line in origin if (place := moves.get(line, line)))
            for origin in self._origins
        ]
        return CudaSourceMap(self._layout, origins, files)

    def lines(self, source: Lines, only: Collection[int] | None = None) -> list[int | None]:
        own = list(map(self._own_line, self._origins))
        return [own[number] for number in self._numbers]

    def places(self, spots: Sequence[Spot]) -> Iterator[Place]:
        for line, names, _ in spots:
            if line is None:
                name = next((each for each in names if each in self._function_numbers), "")
                origin = self._origins[self._function_numbers.get(name, 0)]
                yield self._files.place(*self._users_line(origin), name)
                continue
            portable, number = self._division(line) or self._users_line(self._origin_near(line))
            path, lines = self._files.open(portable)
            span = None
            line = min(line, len(self._ptx) - 1)
            # ptxas, which quotes words, may notice a mistake only after the assembly has ended.
            if names or self._is_assembly(line):
                span = _in_assembly(lines, number, self._ptx[line], names)
            yield Place(span or span_of_line(lines, number), path)

    @cached_property
    def functions(self) -> list[PlacedFunction]:
        """The functions that the shown file defines, or that have code from its lines."""
        functions = map(self._function, self._bodies)
        return [each for each in functions if each.line is not None or each.by_line_start]

    def _function(self, name: str) -> PlacedFunction:
        source, ptx = self._files.lines, self._ptx
        traced = (number for number in self._bodies[name] if self._numbers[number])
        code = [number for number in traced if is_instruction(ptx[number].lstrip(" \t{"))]
        by_line_start: dict[int, list[str]] = {}
        for number in (each for each in code if ptx[each].strip(" \t{")):
            for own in dict.fromkeys(self._shown_lines(self._origins[self._numbers[number]])):
                by_line_start.setdefault(source.starts[own], []).append(ptx[number].lstrip("\t{"))
        line = self._own_line(self._origins[self._function_numbers[name]])
        span = WHOLE_FILE if line is None else span_of_line(source, line + 1, name)
        count = PTX.instruction_count("\n".join(ptx[n] for n in self._bodies[name]))
        return PlacedFunction(name, span, count, by_line_start, line)

    def _own_line(self, origin: Origin) -> int | None:
        return next(self._shown_lines(origin), None)

    def _shown_lines(self, origin: Origin) -> Iterator[int]:
        """The shown file's lines behind some code, from 0: the innermost, then each call."""
        numbers = (line - 1 for path, line in origin if self._files.is_shown(path))
        return (number for number in numbers if number < len(self._files.lines.starts))

    def _users_line(self, origin: Origin) -> SourceLine:
        """The innermost line that is not a library's."""
        own = (e for e in origin if is_in_project(e.path) or self._files.is_shown(e.path))
        return next(own, SourceLine("", 0))

    def _division(self, line: int) -> SourceLine | None:
        if line >= len(self._ptx) or self._origins[self._numbers[line]]:
            return None
        if not is_wide_division(self._ptx[line]):
            return None
        sides = (self._numbers[max(line - REACH, 0) : line][::-1], self._numbers[line:][:REACH])
        nearest = (next(filter(None, (self._origins[n] for n in each)), ()) for each in sides)
        return line_of_division(map(self._users_line, nearest), self._files)

    def _is_assembly(self, line: int) -> bool:
        """Whether a line is the user's inline assembly."""
        above = (self._ptx[each].strip() for each in range(line, -1, -1))
        marks = (ASSEMBLY_BEGIN, ASSEMBLY_END)
        return next((each for each in above if each in marks), None) == ASSEMBLY_BEGIN

    def _origin_near(self, line: int) -> Origin:
        """The origin of a line or one just above: ptxas may notice a missing semicolon late."""
        above = reversed(self._numbers[max(line - 3, 0) : line + 1])
        return next(filter(None, (self._origins[number] for number in above)), ())


def _bodies(ptx: str) -> Iterator[tuple[str, int, list[str]]]:
    """Each function's name, the number of its body's first line, and the lines."""
    line = position = 0
    for name, (start, end) in PTX.bodies(ptx):
        line, position = line + ptx.count("\n", position, start), start
        yield name, line, ptx[start:end].split("\n")


def _in_assembly(lines: Lines, number: int, instruction: str, names: Sequence[str]) -> Span | None:
    """The line of inline assembly behind an instruction. nvcc gives only some line near it."""

    def distance(strings: list[Span]) -> int:
        first, last = (lines.position(at)[0] + 1 for at in (strings[0].start, strings[-1].end))
        return max(first - number, number - last, 0)

    strings = min(assembly_strings(lines.text), key=distance, default=None)
    if not strings or distance(strings) > _REACH_LINES:
        return None
    parts = [Span(*part.span()) for each in strings for part in _LINE.finditer(lines.text, *each)]
    opcode = _OPCODE.match(instruction)
    clues = [*names, *([opcode[1]] if opcode else [])]
    scores = [sum(clue in lines.text[slice(*part)] for clue in clues) for part in parts]
    return parts[scores.index(max(scores))] if any(scores) else None
