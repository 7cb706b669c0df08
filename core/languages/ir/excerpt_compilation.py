"""An excerpt of IR as a compilation, which an editor shows ahead of the whole."""

from functools import partial

from ptxbuild.core.artifacts.artifact import Artifact
from ptxbuild.core.artifacts.formats import format_of
from ptxbuild.core.artifacts.views.view import Section, ViewError
from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.base.numbering import Counter, Number
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.languages.compilation import Compilation, Frontend
from ptxbuild.core.languages.ir.back_end_view import back_end_sections
from ptxbuild.core.languages.ir.excerpts import Excerpt
from ptxbuild.core.languages.ir.listings import Lister
from ptxbuild.core.languages.ir.naming import artifact_name
from ptxbuild.core.languages.ir.source_map import IrSourceMap
from ptxbuild.core.languages.ir.steps import Steps
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.llvm.jobs import Generate, JobError


class ExcerptCompilation(Compilation):
    """An excerpt's code and views, for one target. Why LLVM fails is for the whole to tell."""

    def __init__(
        self, source: Source, frontend: Frontend, steps: Steps, target: Target, excerpt: Excerpt
    ) -> None:
        super().__init__(source, frontend, steps.directives, [target])
        self._steps = steps
        self._excerpt = excerpt
        self._target, self._linked = steps.linked(target)

    def back_end_ir(self, target: Target) -> list[Section]:
        return back_end_sections(self._steps, self._target, self._excerpt.text)

    def _generate(self, target: Target) -> Artifact:
        job = Generate(self._excerpt.text, self._target, self._linked.text)
        try:
            text = self._steps.runner.cached(Keys.LLVM.of("excerpt", *job), lambda: job)
        except JobError as error:
            raise ViewError(error.reason) from None
        if errors := self._steps.validated(target, self._steps.findings(target, errors_only=True)):
            raise SourceError(*errors)  # The whole has no code then, wherever they are.
        text = self._with_labels_of_whole(text)
        source_map = partial(IrSourceMap, self._steps, text, self._target, self._excerpt)
        return Artifact(text, self._target, source_map)

    def _prepare_source_map(self, target: Target) -> object:
        return Lister(self._steps, self._target, self._excerpt).listings(self._excerpt.functions)

    def _with_labels_of_whole(self, text: str) -> str:
        """Labels show a function's place in its module, and would flicker as the whole arrives."""
        form, functions = format_of(self._target), self._steps.module.outline.definitions
        places = {artifact_name(each, self._target): n for n, each in enumerate(functions)}
        names = [name for name, _ in form.bodies(text)]
        others = len(functions) - len(self._excerpt.functions)  # A library's functions come last.
        moves = {own: places.get(name, own + others) for own, name in enumerate(names)}

        def in_whole(number: Number) -> int:
            is_place = number.counter is Counter.FUNCTION
            return moves.get(number.value, number.value) if is_place else number.value

        return form.numbering.renumbered(text, in_whole)
