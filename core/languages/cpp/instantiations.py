"""The functions that one line defines: a template's instantiations, or a macro's kernels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ptxbuild.core.base.edits import Span


class PlacedFunction(NamedTuple):
    """One function of the PTX, placed in the shown file."""

    symbol: str
    name_span: Span
    instruction_count: int
    by_line_start: dict[int, list[str]]
    line: int | None  # That of its definition, from 0. None if that is in another file.

    def within(self, span: Span) -> Iterator[tuple[int, list[str]]]:
        return (each for each in self.by_line_start.items() if span.start <= each[0] < span.end)


def shown_functions(
    functions: Sequence[PlacedFunction], chosen: Sequence[str]
) -> list[PlacedFunction]:
    """One function for each defining line, and each line of code in only one of them.

    The symbols in `chosen` go first, then the file's own functions, in the order of the PTX.
    """
    ranks = {symbol: rank for rank, symbol in enumerate(dict.fromkeys(chosen))}
    ranked = sorted(functions, key=lambda f: (ranks.get(f.symbol, len(ranks)), f.line is None))
    shown, defining, taken = [], set[int | None](), set[int]()
    for function in ranked:
        if function.line is None or function.line not in defining:
            defining.add(function.line)
            lines = {at: code for at, code in function.by_line_start.items() if at not in taken}
            taken.update(lines)
            shown.append(function._replace(by_line_start=lines))
    return shown
