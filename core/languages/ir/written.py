"""What the examination of an artifact needs to know of its IR."""

from collections.abc import Iterator

from ptxbuild.core.artifacts.written import Written
from ptxbuild.core.base.inline_assembly import InlineAssembly
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.ir.inline_assembly import assembly_calls
from ptxbuild.core.ir.symbols import variable_names
from ptxbuild.core.languages.ir.steps import Steps


class WrittenIr(Written):
    def __init__(self, source: Source, steps: Steps) -> None:
        super().__init__(source, steps.directives)
        self._module = steps.module

    def variables(self) -> set[str]:
        return variable_names(self._module.outline)

    def inline_assembly(self) -> Iterator[tuple[str, InlineAssembly]]:
        for function in self._module.outline.definitions:
            for call in assembly_calls(function):
                yield "", call._replace(span=self._module.written_span(function, call.span))
