"""A job's preprocessed text, and what is worked out from it."""

from functools import partial
from typing import TYPE_CHECKING

from ptxbuild.core.languages.cuda.headers import Search, trace_search
from ptxbuild.core.runtime.once import Once
from ptxbuild.core.runtime.pool import Pool
from ptxbuild.core.tools.nvcc.nvcc import Job, Nvcc, Preprocessed
from ptxbuild.core.tools.nvcc.paths import Roots, is_installed

if TYPE_CHECKING:  # A warm build has no use for them.
    from ptxbuild.core.cpp.declarations import Unit
    from ptxbuild.core.cpp.summaries import Summary


class Expansion:
    """One run of the preprocessor, made when first wanted. Threads and jobs may share it.

    Whatever needs the run raises OSError, or ProgramStoppedError.
    """

    def __init__(self, job: Job, nvcc: Nvcc, roots: Roots, pool: Pool) -> None:
        self._job, self._nvcc, self._roots, self._pool = job, nvcc, roots, pool
        self._results = Once()

    @property
    def read(self) -> Preprocessed:
        run = partial(self._nvcc.preprocess, self._job, self._roots, self._pool)
        return self._results.get("read", run)

    @property
    def text(self) -> bytes:
        """Empty after errors."""
        return self.read.text or b""

    @property
    def unit(self) -> "Unit":
        from ptxbuild.core.cpp.declarations import Unit

        return self._results.get("unit", lambda: Unit(self.text, is_installed))

    @property
    def finished_unit(self) -> "Unit | None":
        """`unit`, if that has been worked out."""
        unit: Unit | None = self._results.finished.get("unit")
        return unit

    @property
    def summaries(self) -> "list[Summary]":
        from ptxbuild.core.cpp.summaries import summarize

        return self._results.get("summaries", lambda: summarize(self.unit))

    def trace(self) -> tuple[Search, str | None]:
        """The search that the run made, and its fingerprint if a shortcut may rest on that."""
        job, read = self._job, self.read
        if job.overlay.texts:
            return Search(tuple(read.headers)), None
        text = f"{self._nvcc.options}\n{job.settings.defines_header}{job.text}"
        return self._results.get("trace", partial(trace_search, job.path, text, read, self._roots))
