"""The stages that take a source to its artifacts, in order. Every language has the same four.

| stage         | gives                                                    | may run            |
| ------------- | -------------------------------------------------------- | ------------------ |
| `read`        | a `Compilation`, with its directives and targets         | LLVM, for bitcode  |
| `quick_check` | the diagnostics that can keep up with typing             | LLVM's front half  |
| `generate`    | an `Artifact` for one target                             | LLVM, nvcc         |
| `examine`     | ptxas's errors, figures and what rules on artifacts find | ptxas, nvlink      |

A build is `read` and `generate`. A check adds `examine`, and a preview the artifact's source map.
Only an editor asks for `quick_check`, since the later stages find all that it does.

Where `generate` is slow, answers can come ahead of it: a `draft` of the build for `watch`, and a
`part` or an `excerpt` of the source for an editor. None is stored as the source's artifact.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import IntEnum, auto
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ptxbuild.core.artifacts.artifact import Artifact, FunctionCode, Preview
from ptxbuild.core.artifacts.results import Build, Check, Headers, Work
from ptxbuild.core.base.diagnostics import Diagnostic, SourceError, in_order
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.source import Lines
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.runtime.tickets import current_ticket
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.ptxas import Ptxas, PtxasOptions, PtxCode
from ptxbuild.core.tools.runner import Runner

if TYPE_CHECKING:
    from ptxbuild.core.artifacts.views.view import Section, View, ViewKind
    from ptxbuild.core.artifacts.written import Written
    from ptxbuild.core.config.directives import Directives


class HeaderUse(IntEnum):
    """What a source makes of a header, from the least to the most."""

    UNREAD = auto()
    OBSTRUCTED = auto()  # An error in another file stops the compiler.
    READ = auto()
    INLINED = auto()  # Its lines give code, but only in the functions of other files.
    COMPILED = auto()  # It gives functions of its own, or errors.


class Draft(NamedTuple):
    """A build that is right as it stands."""

    build: Build
    finish: Callable[[], Build] | None = None  # Gives the compiler's own, if `build` is not that.


class Part(Protocol):
    """Some kernels of a source as they are now, beside the others as they were.

    Methods may raise SourceError.
    """

    compilation: "Compilation"  # Of only these kernels, for one target.

    def check(self, ptxas: Ptxas | None) -> Check:
        """Their diagnostics and figures, and the last ones of the others on their new lines."""

    def functions(self) -> Sequence[FunctionCode]:
        """Their code, and the last code of the others on their new lines."""

    def shown_functions(self, chosen: Sequence[str]) -> Sequence[FunctionCode]:
        """As `Compilation.shown_functions`."""


class Frontend(ABC):
    """Reads the sources of one language. Those that it reads share one look at the disk."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner

    @abstractmethod
    def read(self, source: Source, previous: "Compilation | None" = None) -> "Compilation":
        """A compilation that takes over `previous`'s work. Raises SourceError without a target."""

    @staticmethod
    def preload() -> None:
        """Imports the modules that a build puts off."""
        import_module("ptxbuild.core.artifacts.examination")

    def obstacle(self) -> str | None:
        """Why no source of the language can be compiled on this machine, if so."""
        return None

    def recall(self, source: Source) -> Build | None:
        """A build that this machine's cache has whole."""
        return None

    def download(self, source: Source) -> Build | None:
        """A build that the shared cache has whole, if that can be told without reading it."""
        return None

    def ptxas_options(self, ptx: str, arch: str, settings: FileSettings) -> PtxasOptions:
        """The options that the language's own compiler would give ptxas. Raises SourceError."""
        return PtxasOptions()

    def header_places(self, path: str, text: str, settings: FileSettings) -> list[str]:
        """Where a source's own headers are or could be, even while it does not compile."""
        return []

    def repair(self, source: Source) -> bytes | None:
        """The file with the fixes that keep its meaning. None if the compiler would refuse that."""
        return source.data


class Compilation(ABC):
    """One version of one source. Threads may share it."""

    SPEEDS_NEXT_VERSION = False  # Whether `watch` should keep it as `previous`, however small.
    _WHY_NO_IR = "this file is generated code already"

    def __init__(
        self,
        source: Source,
        frontend: Frontend,
        directives: "Directives",
        targets: Sequence[Target],
    ) -> None:
        self.source = source
        self.directives = directives
        self.targets = targets
        self.artifacts: dict[Target, Artifact] = {}  # What `generate` has made so far.
        self._frontend = frontend

    def quick_check(self) -> list[Diagnostic]:
        return []

    def generate(self, target: Target) -> Artifact:
        """The code for one of `targets`. Raises SourceError."""
        if target not in self.artifacts:
            self.artifacts[target] = self._generate(target)
        return self.artifacts[target]

    def examine(self, target: Target, ptxas: Ptxas | None, others: Sequence[PtxCode]) -> Check:
        from ptxbuild.core.artifacts.examination import Examiner  # A build has no use for it.

        settings, frontend = self.source.settings, self._frontend
        remarks = self._diagnostics(target, ())  # First, since `generate` can reuse that work.
        try:
            artifact = self.generate(target)
            options = frontend.ptxas_options(artifact.text, target.arch, settings)
        except SourceError as error:
            return Check(self._diagnostics(target, error.diagnostics))
        current_ticket.get().require_current()  # Dividing a large artifact holds up other threads.
        examiner = Examiner(self.written(), ptxas, frontend.runner, others)
        examined = examiner.examine(artifact, options, remarks)
        return examined._replace(
            diagnostics=[*remarks, *self.directives.unignored(examined.diagnostics)]
        )

    def build(self) -> Build:
        errors: list[Diagnostic] = []
        for target in self.targets:
            try:
                self.generate(target)
            except SourceError as error:
                errors += error.diagnostics
        artifacts = {t.arch: self.artifacts[t].text for t in self.targets if t in self.artifacts}
        return Build(in_order(errors), True, artifacts, self.work, self.headers)

    def draft(self) -> Draft:
        """The quickest build that is right as it stands, which may be `build`'s."""
        return Draft(self.build())

    def part(self, target: Target, lines: Collection[int]) -> Part | None:
        """Kernels that these lines are part of, if they can be had much sooner than the whole."""
        return None

    def excerpt(
        self, target: Target, lines: Lines, line: int, kind: "ViewKind | None" = None
    ) -> "Compilation | None":
        """For the code or for a kind of view, a part with one of the source's `lines`."""
        return part.compilation if (part := self.part(target, [line])) else None

    @property
    def edited_lines(self) -> Collection[int]:
        """The lines, from 0, that differ from the last version whose code an editor was shown."""
        return ()

    def check(self, ptxas: Ptxas | None, others: Sequence[PtxCode] = ()) -> Check:
        """All diagnostics and figures. `others` is relocatable code that the source may call."""
        return self.summary([self.examine(target, ptxas, others) for target in self.targets])

    def summary(self, examined: Sequence[Check]) -> Check:
        """One check from what `examine` gave for the first targets, or for all."""
        from ptxbuild.core.artifacts.examination import with_severity

        check = self._joined(examined)
        omissions = [
            with_severity(e, self.source.settings, self.directives) for e in check.omissions
        ]
        archs = [target.arch for target in self.targets[: len(examined)]]
        return check._replace(omissions=omissions, archs=archs)

    def preview(self, target: Target, lines: Lines) -> Preview:
        """An artifact with its line map. `lines` are the source's. Raises SourceError."""
        artifact = self._frontend.runner.alongside(
            partial(self.generate, target), partial(self._prepare_source_map, target)
        )
        return Preview(artifact, artifact.source_map().lines(lines))

    def view(
        self,
        target: Target,
        kind: "ViewKind",
        names: Sequence[str] = (),
        lines: Lines | None = None,
    ) -> "View":
        """A view of the functions with those names, or of all. Raises SourceError or ViewError.

        `lines` are the source's, from a caller that has counted them already.
        """
        from ptxbuild.core.languages.viewing import make_view  # A build has no use for it.

        return make_view(self, self._frontend, target, kind, names, lines)

    def back_end_ir(self, target: Target) -> "list[Section]":
        """The IR that the back end receives. Raises SourceError or ViewError."""
        from ptxbuild.core.artifacts.views.view import ViewError

        raise ViewError(f"there is no IR to show: {self._WHY_NO_IR}")

    def functions(self, span: Span) -> Mapping[str, FunctionCode]:
        """The first target's code for the functions that reach into `span`. Raises SourceError."""
        return {}

    def shown_functions(
        self, functions: Mapping[str, FunctionCode], chosen: Sequence[str]
    ) -> Sequence[FunctionCode]:
        """The code to show beside the lines of `functions`, and of what others have inlined.

        Where functions share a line, the earliest in `chosen` wins. Raises SourceError.
        """
        return list(functions.values())

    def written(self) -> "Written":
        """What `examine` needs to know of the text, and of the headers that `generate` read."""
        from ptxbuild.core.artifacts.written import Written

        return Written(self.source, self.directives)

    def header_use(self) -> HeaderUse:
        """For a header, what its includer makes of it. It runs the compiler."""
        return HeaderUse.UNREAD

    def include_line(self, path: str) -> Span | None:
        """The directive by which the text includes that file, directly or not."""
        return None

    @property
    def header_places(self) -> list[str]:
        """Where the project's headers are or could be, even while the text does not compile."""
        return []

    @property
    def work(self) -> Work:
        return Work()

    @property
    def headers(self) -> Headers:
        """The headers that `generate` has read."""
        return Headers()

    @property
    def has_changed_target(self) -> bool:
        """Whether `generate` settled on another target than `functions` gave code for before."""
        return False

    @abstractmethod
    def _generate(self, target: Target) -> Artifact: ...

    def _diagnostics(self, target: Target, errors: Sequence[Diagnostic]) -> Sequence[Diagnostic]:
        """All that the compiler and the rules say, given the errors that `generate` raised."""
        return errors

    def _joined(self, by_target: Sequence[Check]) -> Check:
        return Check.joined(by_target)

    def _prepare_source_map(self, target: Target) -> object:
        """Does what the source map will need, beside `generate`."""
        return None
