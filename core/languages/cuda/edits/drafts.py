"""Results that come ahead of nvcc's, in which only the kernels that an edit reaches are new."""

from collections.abc import Sequence
from typing import NamedTuple

from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.languages.cuda.edits.splicing import UnspliceableError
from ptxbuild.core.languages.cuda.runs import Runs, stops_as_errors
from ptxbuild.core.languages.cuda.translations import Translation
from ptxbuild.core.tools.nvcc.nvcc import Job


class SplicedRuns(NamedTuple):
    """Runs whose results are spliced, where they were not finished."""

    runs: Runs
    kernels: tuple[str, ...]  # Those that were compiled anew.


def spliced_runs(whole: Runs, jobs: Sequence[Job]) -> SplicedRuns | None:
    """A result for each job. None if all are finished anyway, or one must be compiled whole."""
    results: dict[Job, Translation] = {}
    kernels: list[str] = []
    try:
        if not (unfinished := [job for job in jobs if whole.find(job) is None]):
            return None
        for job in unfinished:
            expansion = whole.expansion(job)
            with stops_as_errors():
                if (edited := whole.translator.edited_text(job, expansion)) is None:
                    return None
                splice = edited.splice()
                results[job] = Translation(splice.ptx, (), expansion.trace()[0])
            kernels += splice.kernels
        results |= {job: whole.result(job) for job in jobs if job not in results}
    except (UnspliceableError, SourceError):
        return None
    return SplicedRuns(whole.with_results(results), tuple(dict.fromkeys(kernels)))
