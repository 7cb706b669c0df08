"""nvcc's runs for one version of a source."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

from ptxbuild.core.base.diagnostics import Diagnostic, SourceError, interrupted
from ptxbuild.core.config.cuda_settings import CudaSettings
from ptxbuild.core.languages.cuda.expansion import Expansion
from ptxbuild.core.languages.cuda.translations import Translation, Translator
from ptxbuild.core.runtime.once import OnceEach
from ptxbuild.core.runtime.programs import ProgramStoppedError
from ptxbuild.core.tools.nvcc.nvcc import Job

if TYPE_CHECKING:
    from ptxbuild.core.cpp.preprocessed.declarations import Unit

_WITH_LINE_INFO = CudaSettings.parse({"line-info": True})


class Runs:
    """The results of jobs that differ only in their architectures and line information.

    Threads share each run. What may start one raises SourceError if that was stopped.
    """

    def __init__(self, translator: Translator) -> None:
        self.translator = translator
        self._results: OnceEach[Job, Translation | Diagnostic] = OnceEach()
        self._findings: OnceEach[Job, Translation | None] = OnceEach()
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
            from ptxbuild.core.cpp.preprocessed.guessing import guessed  # Not for a build.
            from ptxbuild.core.cpp.preprocessed.slicing import slow_libraries

            text, unit = self._earlier
            if len(unit.kernels) < 2 and not (may_go_bare and slow_libraries(unit)):
                guess = guessed(unit, job.path, text, job.text)
        return self.expansion(job).anticipating(job, guess) if guess else nullcontext()

    @property
    def finished(self) -> list[Translation]:
        results = [each.result for each in list(self._results.values())]
        return [each for each in results if isinstance(each, Translation)]

    def with_results(self, results: Mapping[Job, Translation]) -> "Runs":
        """Other runs on the same texts, which have these results."""
        runs = Runs(self.translator)
        runs._expansions = self._expansions
        for job, translation in results.items():
            runs._results[job].put(translation)
        return runs

    def expansion(self, job: Job) -> Expansion:
        """The job's preprocessed text, to which line information makes no difference."""
        return self._expansions.setdefault(job.arch, self.translator.expansion(job))

    def recall(self, job: Job) -> bool:
        """Takes the result from this machine's cache, if that has a shortcut to it."""
        if translation := self.translator.recall(job):
            self._results[job].put(translation)
        return translation is not None

    def find(self, job: Job) -> Translation | None:
        """The result, if it is at hand or takes compiling no kernel."""
        if isinstance(result := self._results[job].result, Translation):
            return result
        with stops_as_errors():
            return self._findings[job].get(lambda: self.translator.find(job, self.expansion(job)))

    def result(self, job: Job) -> Translation:
        def translate() -> Translation:
            with stops_as_errors():
                return self.find(job) or self.translator.compile_whole(job, self.expansion(job))

        result = self._results[job].get(lambda: _or_failure(translate))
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
