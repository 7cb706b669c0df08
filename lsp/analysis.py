"""What the compiler says about one version of a document. Each part is worked out when wanted."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from ptxbuild.core.artifacts.artifact import Artifact, FunctionCode, Preview
from ptxbuild.core.artifacts.views.view import ViewError
from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.base.edits import Span
from ptxbuild.core.editing.answers import Products
from ptxbuild.core.targets.target import Target
from ptxbuild.core.workspace import Compilation
from ptxbuild.lsp.environment import Environment
from ptxbuild.lsp.findings import Findings
from ptxbuild.lsp.jobs import Lane
from ptxbuild.lsp.surroundings import Surroundings
from ptxbuild.lsp.version import Version

T = TypeVar("T")


class Listing(NamedTuple):
    """The code of a part of a document."""

    functions: Sequence[FunctionCode] = ()  # All that it defines.
    shown: Sequence[FunctionCode] = ()  # What the hints show: one function's code for each line.

    @property
    def shown_symbols(self) -> set[str]:
        return {each.symbol for each in self.shown}


class Analysis:
    """A version's findings and code. Whatever waits raises OutdatedError once its jobs end."""

    def __init__(self, version: Version) -> None:
        self.version = version
        self.text = version.text
        self.language = version.language
        self.jobs = version.jobs
        self.findings = Findings(version)
        self.has_shown_part = False  # Whether a listing had code that an earlier version left.
        self._code: dict[str, FunctionCode] = {}
        self._is_listed = False  # Whether the code of the whole text is there.

    @property
    def environment(self) -> Environment:
        return self.version.environment

    @property
    def surroundings(self) -> Surroundings:
        return self.version.surroundings

    @property
    def artifact(self) -> Artifact | None:
        """The first target's artifact, if it has been made."""
        compilation = self.version.compilation
        return compilation.artifacts.get(compilation.targets[0]) if compilation else None

    @property
    def products(self) -> Products:
        """What is known without waiting. Until this version is read, the last one's target."""
        artifact = self.artifact
        return Products(self.version.history.target, self._code, artifact.text if artifact else "")

    @property
    def has_changed_target(self) -> bool:
        """Whether the code that was shown is for another target than the artifact needed."""
        compilation = None if self.jobs.is_outdated else self.version.compilation
        return compilation is not None and compilation.has_changed_target

    async def targets(self) -> Sequence[Target]:
        return await self.version.targets()

    async def code(self, span: Span, lane: Lane = Lane.CODE) -> Mapping[str, FunctionCode]:
        """The code of the functions that reach into `span`, by their names."""
        if not await self.targets():
            return {}
        return await self.jobs.run(lane, lambda: self._list_code(span))

    async def listing(self, span: Span, chosen: Sequence[str], lane: Lane = Lane.CODE) -> Listing:
        """The functions that reach into `span`, and which show. Those `chosen` go first."""

        def make() -> Listing:
            functions, compilation = self._list_code(span), self.version.compilation
            with suppress(SourceError):
                shown = compilation.shown_functions(functions, chosen) if compilation else ()
                return Listing(list(functions.values()), shown)
            return Listing()

        if not self._is_listed and (part := await self.version.edited_part()):
            self.has_shown_part = True
            return await self.jobs.run(
                Lane.PART, lambda: Listing(part.functions(), part.shown_functions(chosen))
            )
        return await self.jobs.run(lane, make) if await self.targets() else Listing()

    async def preview(self, arch: str | None) -> Preview | None:
        """The artifact for `arch`, or else for the first target. None if there is no code."""
        with suppress(SourceError, ViewError):
            return await self.artifact_for(arch)
        return None

    async def artifact_for(self, arch: str | None) -> Preview:
        """As `preview`, but it raises what `derive` does."""
        return await self.derive(
            Lane.PREVIEW,
            Preview,
            arch,
            lambda whole, target: whole.preview(target, self.text.lines),
        )

    async def derive(
        self, lane: Lane, key: Hashable, arch: str | None, work: Callable[[Compilation, Target], T]
    ) -> T:
        """Works on the compilation for `arch`, once for each key. Raises SourceError, ViewError."""
        await self.targets()
        return await self.jobs.once(
            lane, (key, arch), lambda: work(*self.version.compilation_for(arch))
        )

    def has_derived(self, lane: Lane, key: Hashable, arch: str | None) -> bool:
        return self.jobs.has_done(lane, (key, arch))

    def _list_code(self, span: Span) -> Mapping[str, FunctionCode]:
        compilation = self.version.compilation
        try:
            found = compilation.functions(span) if compilation else {}
        except SourceError:
            return {}
        self._code.update(found)
        self._is_listed = True
        return found
