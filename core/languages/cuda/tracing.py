"""The source maps of one version of a source. Each takes a second run of nvcc, or an old map."""

from contextlib import suppress
from typing import TYPE_CHECKING

from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.languages.cpp.shown_files import ShownFiles
from ptxbuild.core.languages.cuda.edits.kept import Kept, Traced
from ptxbuild.core.languages.cuda.runs import Runs, with_line_info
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

        if not self._find(job):
            translation, with_lines = self._runs.result(job), self._with_lines(job)
            self.made[job] = CudaSourceMap.traced(translation.ptx or "", with_lines, self._files)
            if with_lines:
                self._kept.traced[job.arch] = Traced(translation, self.made[job])
        return self.made[job]

    def prepare(self, job: Job) -> None:
        """Makes the run with line information, if the map will need that."""
        with suppress(SourceError):
            if not self._find(job):
                self._with_lines(job)

    def is_at_hand(self, job: Job) -> bool:
        """Whether the job's PTX and its map take compiling no kernel."""
        if self._runs.find(job) is None:
            return False
        return bool(self._find(job) or self._runs.find(with_line_info(job)))

    def _with_lines(self, job: Job) -> str:
        """Nearly the same PTX, with `.loc` and portable `.file` directives. Empty after errors."""
        try:
            return self._runs.result(with_line_info(job)).ptx or ""
        except SourceError:
            return ""

    def _find(self, job: Job) -> "CudaSourceMap | None":
        """The map, if that takes no run with line information."""
        if job not in self.made and (moved := self._moved_map(job)):
            self.made[job] = moved
        return self.made.get(job)

    def _moved_map(self, job: Job) -> "CudaSourceMap | None":
        """An earlier version's map on the new lines, if the code is the same."""
        from ptxbuild.core.cpp.preprocessed.summaries import has_same_device_code, moved_lines

        traced = self._kept.traced.get(job.arch)
        found = traced and self._runs.find(job)
        if traced and found and found.ptx == traced.translation.ptx:
            summaries = self._runs.translator.results.summaries
            old, new = summaries(traced.translation.name), summaries(found.name)
            if old and has_same_device_code(old, new):
                return traced.source_map.moved(self._files, moved_lines(old, new))
        return None
