"""What an edit leaves of a source's last result."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ptxbuild.core.cpp.preprocessed.declarations import Declaration
from ptxbuild.core.cpp.preprocessed.impact import kernels_reached
from ptxbuild.core.cpp.preprocessed.slicing import slice_of
from ptxbuild.core.cpp.preprocessed.statics import has_shared_static
from ptxbuild.core.cpp.preprocessed.summaries import (
    Line,
    Summary,
    has_same_device_code,
    moved_lines,
)
from ptxbuild.core.languages.cuda.edits.line_tables import LineTables
from ptxbuild.core.languages.cuda.edits.splicing import (
    UnspliceableError,
    require_spliceable,
    spliced,
)
from ptxbuild.core.languages.cuda.expansion import Expansion
from ptxbuild.core.languages.cuda.result_store import Baseline, Result, ResultStore
from ptxbuild.core.ptx.nvcc_module import PtxModule, has_line_info
from ptxbuild.core.tools.nvcc.messages import MAX_MESSAGES, Message
from ptxbuild.core.tools.nvcc.nvcc import Job
from ptxbuild.core.tools.runner import Runner

_NAMES_A_LINE = re.compile(r"\bline \d")
_MOST_REACHED = 0.6  # Of the kernels. With more, the whole compile comes almost as soon.


class Splice(NamedTuple):
    """PTX that is right as it stands, but need not be what nvcc writes for the whole source."""

    ptx: str
    kernels: list[str]  # Those that the edit reached, as the source names them.


class _Slice(NamedTuple):
    ptx: str
    warnings: Sequence[Message]


class EditedText(NamedTuple):
    """A preprocessed text, as an edit of its source's baseline."""

    job: Job
    baseline: Baseline
    expansion: Expansion
    results: ResultStore
    runner: Runner

    def same_code(self) -> Result | None:
        """The very result that nvcc would give, if the edit has changed no device code."""
        old, new = self.baseline.summaries, self.expansion.summaries
        earlier = has_same_device_code(old, new) and self.results.get(self.baseline.name)
        if not earlier or has_line_info(earlier.ptx) or len(earlier.warnings) >= MAX_MESSAGES:
            return None
        edited = {index for index, each in enumerate(old) if each.key != new[index].key}
        with suppress(UnspliceableError):
            gone, come = _lines_of(edited, old), _lines_of(edited, new)
            kept = [each for each in earlier.warnings if (each.path, each.line) not in gone]
            warnings = list(self._moved(kept))
            if edited:
                fresh = self._host_warnings({new[index].name for index in edited}, earlier)
                warnings += (each for each in fresh if (each.path, each.line) in come)
            return earlier._replace(warnings=warnings)
        return None

    def splice(self) -> Splice:
        """The last result, with new code for the reached kernels. Raises UnspliceableError."""
        unit = self.expansion.unit
        reached = kernels_reached(self.baseline.summaries, self.expansion.summaries, unit)
        if reached is None or len(reached) > _MOST_REACHED * len(unit.kernels):
            raise UnspliceableError("the edit reaches most kernels, or all")
        if (earlier := self.results.get(self.baseline.name)) is None:
            raise UnspliceableError("the last result has left the cache")
        if has_shared_static(unit):
            raise UnspliceableError("kernels may share a function's static variable")
        tables = LineTables()
        moves = self._moves() if has_line_info(earlier.ptx) else {}
        module = PtxModule(tables.taken_from(earlier.ptx, moves))
        part = PtxModule(tables.taken_from(self._compile_slice(reached, module).ptx, {}))
        ptx = tables.added_to(spliced(module, part))
        return Splice(ptx, [each.name for each in unit.kernels if each in reached])

    def _host_warnings(self, edited: set[str], earlier: Result) -> Sequence[Message]:
        """The warnings of edited host functions. Raises UnspliceableError if the PTX may change."""
        if any(map(self.expansion.unit.may_library_use, edited)):
            raise UnspliceableError("a library may have declared a function for the device")
        ptx, warnings = self._compile_slice((), module := PtxModule(earlier.ptx))
        part = PtxModule(ptx)
        if part.kernel_names != module.kernel_names or spliced(module, part) != earlier.ptx:
            raise UnspliceableError("host code has instantiated a library's kernels anew")
        if module.unused_names - require_spliceable(part).keys():
            raise UnspliceableError("host code no longer needs a library's variable")
        return warnings

    def _compile_slice(self, kernels: Collection[Declaration], earlier: PtxModule) -> _Slice:
        if (text := slice_of(self.expansion.unit, kernels)) == self.expansion.text:
            raise UnspliceableError("a slice would leave nothing out")
        require_spliceable(earlier)
        compile_slice = partial(self.expansion.compile, self.job, text)
        ptx, messages, complaints = self.runner.alongside(compile_slice, self.expansion.trace)
        if ptx is None or complaints:
            raise UnspliceableError("the slice has errors")
        return _Slice(ptx, messages)

    def _moves(self) -> dict[Line, Line | None]:
        old, new = self.baseline.summaries, self.expansion.summaries
        if len(old) != len(new):
            raise UnspliceableError("declarations came or went, so lines cannot be followed")
        return moved_lines(old, new)

    def _moved(self, warnings: list[Message]) -> Iterator[Message]:
        moves = self._moves() if warnings else {}
        for warning in warnings:
            line = warning.path, warning.line
            stays = not warning.line or warning.path in self.expansion.unit.library_paths
            place = line if stays else moves.get(line)
            if place is None or _NAMES_A_LINE.search(warning.text):
                raise UnspliceableError("a warning cannot be moved")
            yield warning._replace(path=place[0], line=place[1])


def _lines_of(chosen: Collection[int], summaries: Sequence[Summary]) -> set[Line]:
    """The lines of some declarations. Raises UnspliceableError if others share them."""
    lines = {line for index in chosen for line in summaries[index].lines}
    others = (each for index, each in enumerate(summaries) if index not in chosen)
    if lines and not all(lines.isdisjoint(each.lines) for each in others):
        raise UnspliceableError("a warning on a line of host code might be a kernel's")
    return lines
