"""Leads from generated code through clang's IR to the source."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from ptxbuild.core.artifacts.artifact import FunctionCode, SourceMap
from ptxbuild.core.artifacts.symbols import OPENCL_BODY_PREFIX
from ptxbuild.core.base.diagnostics import WHOLE_FILE, Place, Spot
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.source import Lines
from ptxbuild.core.languages.clang.origins import Origins
from ptxbuild.core.languages.cpp.files import span_of_line
from ptxbuild.core.languages.cpp.instantiations import PlacedFunction


class ClangSourceMap:
    def __init__(self, to_ir: SourceMap, origins: Origins) -> None:
        self._to_ir = to_ir
        self._origins = origins

    def lines(self, source: Lines, only: Collection[int] | None = None) -> list[int | None]:
        return list(map(self._origins.shown_line, self._to_ir.lines(self._origins.ir_lines, only)))

    def places(self, spots: Sequence[Spot]) -> Iterator[Place]:
        for spot, in_ir in zip(spots, self._to_ir.places(spots), strict=True):
            name = next(iter(spot.names), "") if spot.line is None else ""
            yield self._origins.place(in_ir, name)


def placed_functions(in_ir: Iterable[FunctionCode], origins: Origins) -> list[PlacedFunction]:
    """The functions that the shown file defines, or that have code from its lines."""
    by_symbol = {each.symbol: _placed(each, origins) for each in in_ir}
    for symbol, kernel in list(by_symbol.items()):
        if body := by_symbol.pop(OPENCL_BODY_PREFIX + symbol, None):
            by_symbol[symbol] = _with_body(kernel, body)
    return [each for each in by_symbol.values() if each.line is not None or each.by_line_start]


def _placed(function: FunctionCode, origins: Origins) -> PlacedFunction:
    source, ir = origins.files.lines, origins.ir_lines
    by_line_start: dict[int, list[str]] = {}
    for offset, code in function.within(Span(0, len(ir.text))):
        for own in dict.fromkeys(origins.shown_lines(ir.position(offset)[0])):
            by_line_start.setdefault(source.starts[own], []).extend(code)
    line = origins.shown_line(ir.position(function.name_span.start)[0])
    span = WHOLE_FILE if line is None else span_of_line(source, line + 1, function.symbol)
    return PlacedFunction(function.symbol, span, function.instruction_count, by_line_start, line)


def _with_body(kernel: PlacedFunction, body: PlacedFunction) -> PlacedFunction:
    """An OpenCL kernel as its author sees it. For NVIDIA it only calls its body."""
    if not any(body.symbol in line for code in kernel.by_line_start.values() for line in code):
        return kernel
    count = kernel.instruction_count + body.instruction_count
    return kernel._replace(instruction_count=count, by_line_start=body.by_line_start)
