"""One version of a document as the compiler reads it: alone, or through an includer."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from ptxbuild.core.artifacts.views.view import ViewError
from ptxbuild.core.base.diagnostics import Diagnostic, NotForGpuError, SourceError
from ptxbuild.core.config.inputs import AsHeader, Inputs, Source
from ptxbuild.core.editing.routes import Includer, IncluderSearch
from ptxbuild.core.registry import Language, includers_of
from ptxbuild.core.targets.target import Target
from ptxbuild.core.workspace import Compilation, Part
from ptxbuild.lsp.engine import Engine
from ptxbuild.lsp.environment import Environment
from ptxbuild.lsp.jobs import Jobs, Lane
from ptxbuild.lsp.surroundings import Inclusion, Surroundings
from ptxbuild.lsp.text import Text


class History:
    """What the versions of one document share."""

    def __init__(self, engine: Engine, compilation: Compilation | None = None) -> None:
        self.engine = engine
        self.compilation = compilation  # The newest, to take work over from.
        self.target: Target | None = None
        self.faulty: frozenset[Target] = frozenset()  # Those that had diagnostics of their own.
        self.lanes: defaultdict[Lane, asyncio.Lock] = defaultdict(asyncio.Lock)


class Version:
    """A text with all that bears on it, and its compilation once `targets` has answered."""

    def __init__(
        self,
        text: Text,
        language: Language,
        environment: Environment,
        surroundings: Surroundings,
        history: History,
    ) -> None:
        self.text = text
        self.language = language
        self.environment = environment
        self.surroundings = surroundings
        self.history = history
        self.jobs = Jobs(history.engine, history.lanes, language.uses_llvm)
        self.compilation: Compilation | None = None  # None also for a text that is not for a GPU.
        self.refusal = [environment.fault] if environment.fault and self.is_served else []
        self._not_for_gpu: list[Diagnostic] = []  # Only a side view tells of it.
        self._for_other_archs: dict[str, Compilation] = {}
        self._source: Source | None = None

    @property
    def is_served(self) -> bool:
        """False for a header that is not known to be the language's."""
        route = self.surroundings.route
        has_includer = route is not None and isinstance(route.way, Includer)
        return has_includer or self.surroundings.inclusion is not Inclusion.REQUIRED

    async def targets(self) -> Sequence[Target]:
        """What the text is built for: nothing if it is refused, or is not to be built."""
        return await self.jobs.once(Lane.READ, (), self._read)

    async def edited_part(self) -> Part | None:
        if not await self.targets() or not self.language.has_headers:
            return None
        return await self.jobs.once(Lane.PART, (), self._compile_edited_part)

    def compilation_for(self, arch: str | None) -> tuple[Compilation, Target]:
        """Our own, or one for an architecture that it lacks. Raises SourceError or ViewError."""
        compilation, source = self.compilation, self._source
        if not self.language.is_built:
            raise ViewError("this file is generated code already")
        if source and arch and not (compilation and _target_for(compilation, arch)):
            if arch not in self._for_other_archs:
                source = source._replace(inputs=source.inputs.for_arch(arch))
                read = self.history.engine.workspace.read
                self._for_other_archs[arch] = read(source, self.language, self.history.compilation)
            compilation = self._for_other_archs[arch]
        if compilation and (target := _target_for(compilation, arch)):
            return compilation, target
        if compilation:
            raise ViewError(f"this file cannot be built for {arch}")
        if faults := self.refusal or self._not_for_gpu:
            raise SourceError(*faults)
        raise ViewError("no CUDA source is known to include this header")

    def follow(self, paths: list[str]) -> None:
        self.environment.follow(paths)  # It may be swapped for an equal one at any time.

    def _read(self) -> Sequence[Target]:
        try:
            if inputs := self.environment.inputs:
                self.compilation = self._compile(inputs)
        except NotForGpuError as error:
            self._not_for_gpu = list(error.diagnostics)
        except SourceError as error:
            self.refusal = list(error.diagnostics)
        self.history.compilation = self.compilation or self.history.compilation
        targets = self.compilation.targets if self.compilation and self.language.is_built else ()
        self.history.target = next(iter(targets), None)
        return targets

    def _compile(self, inputs: Inputs) -> Compilation | None:
        """The text as a source, or through a source that includes it, or as a header alone."""
        around, workspace = self.surroundings, self.history.engine.workspace
        source = Source(self.environment.path, self.text.source, inputs, around.open_files)
        if around.inclusion is not Inclusion.NEVER:
            previous = self.history.compilation
            search = IncluderSearch(
                source, self.language, around.folders, workspace, self.follow, previous
            )
            route, compilation = search.run(around.route)
            self.surroundings = around._replace(route=route)
            if compilation or around.inclusion is Inclusion.REQUIRED:
                self._source = compilation.source if compilation else None
                return compilation
            if includers_of(source.path):
                source = source._replace(as_header=AsHeader(includer=None))
        self._source = source
        return workspace.read(source, self.language, self.history.compilation)

    def _compile_edited_part(self) -> Part | None:
        whole = self.compilation
        return whole.part(whole.targets[0], whole.edited_lines) if whole else None


def _target_for(compilation: Compilation, arch: str | None) -> Target | None:
    return next((each for each in compilation.targets if arch in (None, each.arch)), None)
