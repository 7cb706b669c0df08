"""The source maps of one version of a source. Each takes a second run of nvcc, or an old map."""

from typing import TYPE_CHECKING

from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.languages.cuda.kept import Kept, Traced
from ptxbuild.core.languages.cuda.runs import Runs, with_line_info
from ptxbuild.core.languages.cuda.shown_files import ShownFiles
from ptxbuild.core.tools.nvcc.nvcc import Job

if TYPE_CHECKING:  # A build has no use for it.
    from ptxbuild.core.languages.cuda.source_map import CudaSourceMap


class SourceMaps:
    """A map for each job's PTX. What may run nvcc raises SourceError if that was stopped."""

    def __init__(self, runs: Runs, files: ShownFiles, kept: Kept) -> None:
        self._runs, self._files, self._kept = runs, files, kept
        self.made: dict[Job, CudaSourceMap] = {}

    def of(self, job: Job) -> "CudaSourceMap":
        from ptxbuild.core.languages.cuda.source_map import CudaSourceMap

        if not self._is_known(job):
            translation, with_lines = self._runs.result(job), self.prepare(job)
            self.made[job] = CudaSourceMap(translation.ptx or "", with_lines, self._files)
            if with_lines:
                self._kept.traced[job.arch] = Traced(translation, self.made[job])
        return self.made[job]

    def prepare(self, job: Job) -> str:
        """Nearly the same PTX, with `.loc` and portable `.file` directives, if that is needed."""
        try:
            return "" if self._is_known(job) else self._runs.result(with_line_info(job)).ptx or ""
        except SourceError:
            return ""

    def is_at_hand(self, job: Job) -> bool:
        """Whether the job's PTX and its map take compiling no kernel."""
        if self._runs.find(job) is None:
            return False
        return self._is_known(job) or self._runs.find(with_line_info(job)) is not None

    def _is_known(self, job: Job) -> bool:
        """Whether the map has been made, or can be by moving an earlier version's."""
        from ptxbuild.core.cpp.summaries import has_same_device_code, moved_lines

        traced = None if job in self.made else self._kept.traced.get(job.arch)
        found = traced and self._runs.find(job)
        if traced and found and found.ptx == traced.translation.ptx:
            summaries = self._runs.translator.results.summaries
            old, new = summaries(traced.translation.name), summaries(found.name)
            if old and has_same_device_code(old, new):
                self.made[job] = traced.source_map.moved(self._files, moved_lines(old, new))
        return job in self.made
