"""Traces nvcc's PTX to the source, by way of a second run with line information."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ptxbuild.core.artifacts.formats import PTX, is_instruction
from ptxbuild.core.base.diagnostics import Place, Spot
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.source import Lines
from ptxbuild.core.cpp.lexing import assembly_strings
from ptxbuild.core.languages.cuda.files import SourceFiles, span_of_line
from ptxbuild.core.ptx.locations import Origin, SourceLine, located, named_files
from ptxbuild.core.tools.nvcc.paths import is_in_project

_OPCODE = re.compile(r"[\s{]*(?:@\S+\s+)?([\w.:]+)")
_LINE = re.compile(r"\S.*")
_REACH_LINES = 8  # `asm volatile(` and the operands often have lines to themselves.


class CudaFunction(NamedTuple):
    """One function of the PTX, placed in the user's text."""

    symbol: str
    name_span: Span
    instruction_count: int
    by_line_start: dict[int, list[str]]

    def within(self, span: Span) -> Iterator[tuple[int, list[str]]]:
        return (each for each in self.by_line_start.items() if span.start <= each[0] < span.end)


class CudaSourceMap:
    def __init__(self, ptx: str, ptx_with_lines: str, files: SourceFiles) -> None:
        self._files = files
        self._ptx = ptx.split("\n")
        self._origins: dict[int, Origin] = {}  # By the line of the PTX, from 0.
        self._function_origins: dict[str, Origin] = {}
        self._bodies: dict[str, range] = {}
        paths = named_files(ptx_with_lines)
        copies = {name: list(located(lines, paths)) for name, _, lines in _bodies(ptx_with_lines)}
        for name, first, lines in _bodies(ptx):
            copy = copies.get(name, [])
            self._bodies[name] = range(first, first + len(lines))
            self._function_origins[name] = next((origin for _, origin in copy if origin), ())
            code = [each for each in copy if PTX.is_code(each[0])]
            for number, match in PTX.align(lines, [text for text, _ in code]).items():
                if match is not None:
                    self._origins[first + number] = code[match][1]

    def lines(self, source: Lines) -> list[int | None]:
        return self._own_lines

    def places(self, spots: Sequence[Spot]) -> Iterator[Place]:
        for line, names in spots:
            if line is None:
                name = next((each for each in names if each in self._function_origins), "")
                yield self._files.place(*_in_project(self._function_origins.get(name, ())), name)
                continue
            portable, number = _in_project(self._origin_near(line))
            path, lines = self._files.open(portable)
            span = _in_assembly(lines, number, self._ptx[min(line, len(self._ptx) - 1)], names)
            yield Place(span or span_of_line(lines, number), path)

    @cached_property
    def functions(self) -> dict[str, CudaFunction]:
        """The functions that the source itself defines."""
        source, ptx, functions = self._files.lines, self._ptx, {}
        shown_for: dict[int, str] = {}  # A template's line shows the code of its first instance.
        for name, body in self._bodies.items():
            code = [n for n in body if n in self._origins and is_instruction(ptx[n].lstrip(" \t{"))]
            by_line_start: dict[int, list[str]] = {}
            for number in (each for each in code if ptx[each].strip(" \t{")):
                line = self._own_lines[number]
                if line is not None and shown_for.setdefault(line, name) == name:
                    listed = by_line_start.setdefault(source.starts[line], [])
                    listed.append(ptx[number].lstrip("\t{"))
            if (start := self._own_line(self._function_origins[name])) is not None:
                span = span_of_line(source, start + 1, name)
                count = sum(";" in ptx[number] for number in code)
                functions[name] = CudaFunction(name, span, count, by_line_start)
        return functions

    @cached_property
    def _own_lines(self) -> list[int | None]:
        return [self._own_line(self._origins.get(number, ())) for number in range(len(self._ptx))]

    def _own_line(self, origin: Origin) -> int | None:
        numbers = (line - 1 for path, line in origin if path == self._files.path)
        return next((number for number in numbers if number < len(self._files.lines.starts)), None)

    def _origin_near(self, line: int) -> Origin:
        """The origin of a line or one just above: ptxas may notice a missing semicolon late."""
        origins = (self._origins.get(each) for each in range(line, max(line - 4, -1), -1))
        return next(filter(None, origins), ())


def _bodies(ptx: str) -> Iterator[tuple[str, int, list[str]]]:
    """Each function's name, the number of its body's first line, and the lines."""
    line = position = 0
    for name, (start, end) in PTX.bodies(ptx):
        line, position = line + ptx.count("\n", position, start), start
        yield name, line, ptx[start:end].split("\n")


def _in_project(origin: Origin) -> SourceLine:
    return next((each for each in origin if is_in_project(each.path)), SourceLine("", 0))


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
