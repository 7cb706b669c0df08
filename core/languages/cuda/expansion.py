"""A job's preprocessed text, and what is worked out from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from ptxbuild.core.languages.cpp.headers import Search, trace_search
from ptxbuild.core.runtime.once import Once
from ptxbuild.core.runtime.pool import Pool
from ptxbuild.core.tools.nvcc.nvcc import Compiled, Job, Nvcc, Preprocessed
from ptxbuild.core.tools.nvcc.paths import Roots, is_installed

if TYPE_CHECKING:  # A warm build has no use for them.
    from ptxbuild.core.cpp.preprocessed.declarations import Unit
    from ptxbuild.core.cpp.preprocessed.summaries import Summary
    from ptxbuild.core.languages.cuda.edits.head_start import HeadStart


class Expansion:
    """One run of the preprocessor, made when first wanted. Threads and jobs may share it.

    Whatever needs the run raises OSError, or ProgramStoppedError.
    """

    def __init__(self, job: Job, nvcc: Nvcc, roots: Roots, pool: Pool) -> None:
        self._job, self._nvcc, self._roots, self._pool = job, nvcc, roots, pool
        self._preprocessed: Once[Preprocessed] = Once()
        self._unit: Once[Unit] = Once()
        self._summaries: Once[list[Summary]] = Once()
        self._trace: Once[tuple[Search, str | None]] = Once()
        self._head_starts: dict[Job, HeadStart] = {}  # Each until a `compile` takes it.

    @property
    def preprocessed(self) -> Preprocessed:
        run = partial(self._nvcc.preprocess, self._job, self._roots, self._pool)
        return self._preprocessed.get(run)

    @property
    def text(self) -> bytes:
        """The preprocessed text. Empty after errors."""
        return self.preprocessed.text or b""

    @property
    def unit(self) -> "Unit":
        from ptxbuild.core.cpp.preprocessed.declarations import Unit

        return self._unit.get(lambda: Unit(self.text, is_installed))

    @property
    def finished_unit(self) -> "Unit | None":
        """`unit`, if that has been worked out."""
        return self._unit.result

    @property
    def summaries(self) -> "list[Summary]":
        from ptxbuild.core.cpp.preprocessed.summaries import summarize

        return self._summaries.get(lambda: summarize(self.unit))

    def trace(self) -> tuple[Search, str | None]:
        """The search that the run made, and its fingerprint if a shortcut may rest on that."""
        job, read = self._job, self.preprocessed
        if job.overlay.texts:
            return Search(tuple(read.headers)), None
        text = f"{self._nvcc.options}\n{job.settings.defines_header}{job.text}"
        return self._trace.get(partial(trace_search, job.path, text, read, self._roots))

    def compile(self, job: Job, text: bytes) -> Compiled:
        """nvcc's result for this text or a slice of it, past the cache."""
        head_start = self._head_starts.pop(job, None)
        early = head_start and head_start.result_for(text)
        return early or self._nvcc.compile(job, text, self._pool)

    @contextmanager
    def anticipating(self, job: Job, guess: bytes) -> Iterator[None]:
        """Starts compiling a guess at the text, for a `compile` within the block."""
        from ptxbuild.core.languages.cuda.edits.head_start import HeadStart

        if self._pool.size > 1:
            compile_text = partial(self._nvcc.compile, job, pool=self._pool)
            self._head_starts[job] = HeadStart(guess, compile_text)
        try:
            yield
        finally:
            if unused := self._head_starts.pop(job, None):
                unused.cancel()
