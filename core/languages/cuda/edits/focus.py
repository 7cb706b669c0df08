"""The kernels that some lines are part of, compiled alone for an editor."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from ptxbuild.core.base.edits import Span
from ptxbuild.core.cpp.preprocessed.declarations import Declaration, Kind, Unit
from ptxbuild.core.cpp.preprocessed.impact import kernels_using
from ptxbuild.core.cpp.preprocessed.slicing import bare_slice_of, is_emptied, slice_of
from ptxbuild.core.languages.cpp.headers import Search
from ptxbuild.core.languages.cpp.shown_files import ShownFiles
from ptxbuild.core.languages.cuda.runs import Runs, stops_as_errors, with_line_info
from ptxbuild.core.languages.cuda.translations import Translation
from ptxbuild.core.ptx.locations import located, named_files
from ptxbuild.core.ptx.nvcc_module import PtxModule, without_line_info
from ptxbuild.core.tools.nvcc.nvcc import Job

_FEW_KERNELS = 8  # In a source with more, one user of a function stands for them all.


class Focus(NamedTuple):
    """The functions at some lines of the shown file, and the kernels to compile for them."""

    kernels: frozenset[Declaration]
    extent: tuple[Span, ...]  # The lines of all those, in the shown file.


def focus_on(lines: Collection[int], unit: Unit, files: ShownFiles) -> Focus:
    """What to compile for these lines, which count from 0."""
    shown = set(filter(files.is_shown, unit.read_paths))

    def lines_of(function: Declaration) -> range:
        numbers = [each.number for each in function.lines if each.path in shown]
        return range(min(numbers) - 1, max(numbers)) if numbers else range(0)

    functions = (each for each in unit.declarations if each.kind in (Kind.KERNEL, Kind.FUNCTION))
    hit = [each for each in functions if any(line in lines for line in lines_of(each))]
    most = None if len(unit.kernels) <= _FEW_KERNELS else 1
    kernels = frozenset(kernel for each in hit for kernel in kernels_using(unit, each)[:most])
    ranges = filter(None, map(lines_of, {*hit, *kernels}))
    spans = (
        Span(files.lines.offset(each.start, 0), files.lines.offset(each.stop, 0)) for each in ranges
    )
    return Focus(kernels, tuple(sorted(spans)))


def part_runs(whole: Runs, job: Job, kernels: Collection[Declaration]) -> Runs | None:
    """Results for a job that hold only these kernels, from one run with line information.

    None if that fails. Raises SourceError if it was stopped.
    """
    if not kernels or "--device-debug" in job.flags:  # Its tables describe the whole module.
        return None
    located_job = with_line_info(job)
    for result in _attempts(whole, located_job, kernels):
        if result.ptx is not None and not result.complaints and ".debug_info" not in result.ptx:
            ptx = _with_only(kernels, result.ptx)
            plain, traced = (
                result._replace(ptx=each, name="") for each in (without_line_info(ptx), ptx)
            )
            return whole.with_results({job: plain, located_job: traced})
    return None


def _attempts(whole: Runs, job: Job, kernels: Collection[Declaration]) -> Iterator[Translation]:
    """The results of texts that have the kernels, from the quickest to compile."""
    expansion = whole.expansion(job)

    def result_of(text: bytes) -> Translation:
        with stops_as_errors():
            ptx, messages, complaints = expansion.compile(job, text)
        read = expansion.preprocessed
        return Translation(
            ptx, [*read.messages, *messages], Search(tuple(read.headers)), True, complaints
        )

    if bare := bare_slice_of(expansion.unit, kernels):
        yield result_of(bare)
    text = slice_of(expansion.unit, kernels)
    yield whole.result(job) if text == expansion.text else result_of(text)


def _with_only(kernels: Collection[Declaration], ptx: str) -> str:
    """A slice's PTX without the kernels that were emptied, or that libraries define."""
    module, files = PtxModule(ptx), named_files(ptx)
    lines = {(line.path, line.number) for each in kernels for line in each.lines}

    def is_wanted(code: str) -> bool:
        origins = (origin for _, origin in located(code.split("\n"), files) if origin)
        return not is_emptied(code) and not lines.isdisjoint(next(origins, ()))

    return module.with_only({each.name for each in module.functions if is_wanted(each.text)})
