"""nvcc's runs for one version of a source."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from ptxbuild.core.base.diagnostics import Diagnostic, SourceError, interrupted
from ptxbuild.core.config.cuda_settings import CudaSettings
from ptxbuild.core.languages.cuda.expansion import Expansion
from ptxbuild.core.languages.cuda.translations import Translation, Translator
from ptxbuild.core.runtime.once import Once
from ptxbuild.core.runtime.programs import ProgramStoppedError
from ptxbuild.core.tools.nvcc.nvcc import Job

if TYPE_CHECKING:
    from ptxbuild.core.cpp.declarations import Unit

_WITH_LINE_INFO = CudaSettings.parse({"line-info": True})


class Runs:
    """The results of jobs that differ only in their architectures and line information.

    Threads share each run. What may start one raises SourceError if that was stopped.
    """

    def __init__(self, translator: Translator) -> None:
        self.translator = translator
        self._results = Once()
        self._findings = Once()
        self._expansions: dict[str, Expansion] = {}
        self._earlier: tuple[str, Unit] | None = None  # A source's text, and what became of it.

    def follow(self, previous: "Runs", job: Job) -> None:
        """Takes over what the preprocessor made of an earlier version's job."""
        unit = previous.expansion(job).finished_unit
        self._earlier = (job.text, unit) if unit else previous._earlier

    def anticipating(self, job: Job, may_go_bare: bool = False) -> AbstractContextManager[None]:
        """Where a slice could leave nothing out, compiles a guess while the preprocessor runs."""
        guess = None
        if self._earlier and job.arch not in self._expansions:
            from ptxbuild.core.cpp.guessing import guessed  # Not for a build.
            from ptxbuild.core.cpp.slicing import slow_libraries

            text, unit = self._earlier
            if len(unit.kernels) < 2 and not (may_go_bare and slow_libraries(unit)):
                guess = guessed(unit, job.path, text, job.text)
        return self.translator.anticipating(job, guess)

    @property
    def finished(self) -> list[Translation]:
        results = list(self._results.finished.values())
        return [each for each in results if isinstance(each, Translation)]

    def with_results(self, results: Mapping[Job, Translation]) -> "Runs":
        """Other runs on the same texts, which have these results."""
        runs = Runs(self.translator)
        runs._expansions = self._expansions
        runs._results.finished.update(results.items())
        return runs

    def expansion(self, job: Job) -> Expansion:
        """Line information makes no difference to the preprocessor."""
        return self._expansions.setdefault(job.arch, self.translator.expansion(job))

    def recall(self, job: Job) -> bool:
        """Takes the result from this machine's cache, if that has a shortcut to it."""
        if translation := self.translator.recall(job):
            self._results.finished[job] = translation
        return translation is not None

    def find(self, job: Job) -> Translation | None:
        """The result, if it is at hand or takes compiling no kernel."""
        if isinstance(result := self._results.finished.get(job), Translation):
            return result
        with stops_as_errors():
            return self._findings.get(job, lambda: self.translator.find(job, self.expansion(job)))

    def result(self, job: Job) -> Translation:
        def translate() -> Translation:
            with stops_as_errors():
                return self.find(job) or self.translator.compile_whole(job, self.expansion(job))

        result = self._results.get(job, lambda: _or_failure(translate))
        if isinstance(result, Diagnostic):
            raise SourceError(result)
        return result


def with_line_info(job: Job) -> Job:
    return job._replace(settings=_WITH_LINE_INFO.over(job.settings))


@contextmanager
def stops_as_errors() -> Iterator[None]:
    try:
        yield
    except (ProgramStoppedError, OSError) as error:
        raise SourceError(interrupted(error)) from None


def _or_failure(translate: Callable[[], Translation]) -> Translation | Diagnostic:
    try:
        return translate()
    except SourceError as error:
        return error.diagnostics[0]
