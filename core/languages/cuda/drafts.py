"""Results that come ahead of nvcc's, in which only the kernels that an edit reaches are new."""

from collections.abc import Sequence
from typing import NamedTuple

from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.languages.cuda.runs import Runs, stops_as_errors
from ptxbuild.core.languages.cuda.splicing import DoubtError
from ptxbuild.core.languages.cuda.translations import Translation
from ptxbuild.core.tools.nvcc.nvcc import Job


class Drafted(NamedTuple):
    runs: Runs
    kernels: tuple[str, ...]  # Those that were compiled anew.


def draft_of(whole: Runs, jobs: Sequence[Job]) -> Drafted | None:
    """A result for each job. None if all are finished anyway, or one must be compiled whole."""
    results: dict[Job, Translation] = {}
    kernels: list[str] = []
    try:
        if not (unfinished := [job for job in jobs if whole.find(job) is None]):
            return None
        for job in unfinished:
            expansion = whole.expansion(job)
            with stops_as_errors():
                if (revision := whole.translator.revision(job, expansion)) is None:
                    return None
                splice = revision.splice()
                results[job] = Translation(splice.ptx, (), expansion.trace()[0])
            kernels += splice.kernels
        results |= {job: whole.result(job) for job in jobs if job not in results}
    except (DoubtError, SourceError):
        return None
    return Drafted(whole.with_results(results), tuple(dict.fromkeys(kernels)))
