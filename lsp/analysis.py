"""What the compiler says about one version of a document. Each part is worked out when wanted."""

import asyncio
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple, TypeVar

from ptxbuild.core.artifacts.artifact import Artifact, FunctionCode, Preview
from ptxbuild.core.artifacts.results import Check
from ptxbuild.core.artifacts.views.view import ViewError
from ptxbuild.core.base.diagnostics import (
    Diagnostic,
    NotForGpuError,
    Severity,
    SourceError,
    in_order,
)
from ptxbuild.core.base.edits import Span
from ptxbuild.core.config.inputs import AsHeader, Inputs, Source
from ptxbuild.core.editing.answers import Products
from ptxbuild.core.editing.routes import Includer, IncluderSearch
from ptxbuild.core.registry import Language, includers_of
from ptxbuild.core.runtime.tickets import OutdatedError, Ticket
from ptxbuild.core.targets.target import Target
from ptxbuild.core.targets.usage import Usage
from ptxbuild.core.workspace import Compilation, Part, Ptxas, find_ptxas
from ptxbuild.lsp.engine import Engine
from ptxbuild.lsp.environment import Environment
from ptxbuild.lsp.surroundings import Inclusion, Surroundings
from ptxbuild.lsp.text import Text

T = TypeVar("T")

_IDLE_SECONDS = 0.3  # After a part, the whole waits this long for the next keystroke.


class Lane(Enum):
    """A kind of work. Jobs of one kind run in turn, so each can reuse what the last one did."""

    READ = auto()
    QUICK = auto()
    PART = auto()  # Compiling the kernels at some lines, ahead of the whole.
    CODE = auto()
    PREVIEW = auto()
    PART_VIEW = auto()  # Views of some kernels, which must not wait for one of all.
    VIEW = auto()
    BACKGROUND = auto()
    IDLE = auto()  # It starts only while nothing else runs.


class Listing(NamedTuple):
    """The code of a part of a document."""

    functions: Sequence[FunctionCode] = ()  # All that it defines.
    shown: Sequence[FunctionCode] = ()  # What the hints show: one function's code for each line.

    @property
    def shown_symbols(self) -> set[str]:
        return {each.symbol for each in self.shown}


class History:
    """What the versions of one document share."""

    def __init__(self, engine: Engine, compilation: Compilation | None = None) -> None:
        self.engine = engine
        self.compilation = compilation  # The newest, to take work over from.
        self.target: Target | None = None
        self.faulty: frozenset[Target] = frozenset()  # Those that had diagnostics of their own.
        self.lanes: defaultdict[Lane, asyncio.Lock] = defaultdict(asyncio.Lock)


class Analysis:
    """A compilation for the event loop. Whatever waits raises OutdatedError after `cancel`."""

    def __init__(
        self,
        text: Text,
        language: Language,
        environment: Environment,
        surroundings: Surroundings,
        history: History,
    ) -> None:
        self.text = text
        self.environment = environment
        self.surroundings = surroundings
        self.checked: list[Diagnostic] | None = None  # For the first target, and later for all.
        self.drafted: list[Diagnostic] | None = None  # Before that, with the edited part's.
        self.has_shown_part = False  # Whether a listing had code that an earlier version left.
        self.usage: dict[str, Usage] = {}  # On the first target, by symbol, once that is checked.
        self.include_lines: dict[str, Span | None] = {}  # For the files that diagnostics are in.
        self.language = language
        self._refusal = [environment.fault] if environment.fault and self.is_served else []
        self._not_for_gpu: list[Diagnostic] = []  # Only a side view tells of it.
        self._for_other_archs: dict[str, Compilation] = {}
        self._found_ptxas: Ptxas | None = None
        self._source: Source | None = None
        self._names_read: frozenset[str] | None = None
        self._compilation: Compilation | None = None  # None also for a text that is not for a GPU.
        self._code: dict[str, FunctionCode] = {}
        self._is_listed = False  # Whether the code of the whole text is there.
        self._engine = history.engine
        self._history = history
        self._faulty = history.faulty
        self._tasks: dict[Hashable, asyncio.Task[Any]] = {}
        self._outdated = threading.Event()
        self._cancellation: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

    @property
    def is_served(self) -> bool:
        """False for a header that is not known to be the language's."""
        route = self.surroundings.route
        has_includer = route is not None and isinstance(route.way, Includer)
        return has_includer or self.surroundings.inclusion is not Inclusion.REQUIRED

    def may_read(self, path: str) -> bool:
        """Whether that file may have a part in the results. Until they are there, any may."""
        return self._names_read is None or not self._names_read.isdisjoint(_names_of(path))

    @property
    def artifact(self) -> Artifact | None:
        """The first target's artifact, if it has been made."""
        compilation = self._compilation
        return compilation.artifacts.get(compilation.targets[0]) if compilation else None

    @property
    def products(self) -> Products:
        """What is known without waiting. Until this version is read, the last one's target."""
        artifact = self.artifact
        return Products(self._history.target, self._code, artifact.text if artifact else "")

    @property
    def has_changed_target(self) -> bool:
        """Whether the code that was shown is for another target than the artifact needed."""
        compilation = None if self._outdated.is_set() else self._compilation
        return compilation is not None and compilation.has_changed_target

    def cancel(self) -> None:
        if not self._outdated.is_set():
            self._outdated.set()
            self._cancellation.set_result(None)
            self._tasks.clear()

    async def pause(self, seconds: float) -> None:
        await asyncio.wait([self._cancellation], timeout=seconds)
        self._ticket(True).require_current()

    async def targets(self) -> Sequence[Target]:
        """What the text is built for: nothing if it is refused, or is not to be built."""
        return await self.once(Lane.READ, (), self._read)

    async def quick_diagnostics(self) -> list[Diagnostic]:
        await self.targets()
        if (compilation := self._compilation) is None:
            return self._refusal
        return await self.once(Lane.QUICK, (), compilation.quick_check)

    async def draft_diagnostics(self) -> list[Diagnostic] | None:
        """Those of the edited kernels, and the others' as they were. None if there is no part."""
        if part := await self._edited_part():
            await self.once(Lane.QUICK, Part, partial(self._check_part, part))
        return self.drafted

    async def first_diagnostics(self) -> list[Diagnostic]:
        """All for the shown target and those that had faults. The quick ones for the others."""
        found = quick = await self.quick_diagnostics()
        if compilation := self._compilation:
            if self.checked is None and await self.draft_diagnostics() is not None:
                await self.pause(_IDLE_SECONDS)
            prompt = [n for n in range(len(compilation.targets)) if self._is_prompt(compilation, n)]
            examined = [await self._examined(compilation, number) for number in prompt]
            found = self._reported(compilation, examined)
            found = in_order([*quick, *found]) if compilation.targets[1:] else found
        else:
            self._names_read = frozenset()
        if self.checked is None:
            self.checked = found
        return self.checked

    async def full_diagnostics(self) -> list[Diagnostic]:
        found = await self.first_diagnostics()
        if (compilation := self._compilation) and (count := len(compilation.targets)) > 1:
            examined = [await self._examined(compilation, number) for number in range(count)]
            found = self.checked = self._reported(compilation, examined)
            self._history.faulty = _with_own_faults(compilation.targets, examined)
        return found

    async def code(self, span: Span, lane: Lane = Lane.CODE) -> Mapping[str, FunctionCode]:
        """The code of the functions that reach into `span`, by their names."""
        if not await self.targets():
            return {}
        return await self._wait(self._start(lane, lambda: self._list_code(span)))

    async def listing(self, span: Span, chosen: Sequence[str], lane: Lane = Lane.CODE) -> Listing:
        """The functions that reach into `span`, and which show. Those `chosen` go first."""

        def make() -> Listing:
            functions, compilation = self._list_code(span), self._compilation
            with suppress(SourceError):
                shown = compilation.shown_functions(functions, chosen) if compilation else ()
                return Listing(list(functions.values()), shown)
            return Listing()

        if not self._is_listed and (part := await self._edited_part()):
            self.has_shown_part = True
            listed = self._start(
                Lane.PART, lambda: Listing(part.functions(), part.shown_functions(chosen))
            )
            return await self._wait(listed)
        return await self._wait(self._start(lane, make)) if await self.targets() else Listing()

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
        return await self.once(lane, (key, arch), lambda: work(*self._compilation_for(arch)))

    def has_derived(self, lane: Lane, key: Hashable, arch: str | None) -> bool:
        task = self._tasks.get((lane, (key, arch)))
        return task is not None and task.done()

    async def _edited_part(self) -> Part | None:
        if not await self.targets() or not self.language.has_headers:
            return None
        return await self.once(Lane.PART, (), self._compile_edited_part)

    def _compile_edited_part(self) -> Part | None:
        whole = self._compilation
        return whole.part(whole.targets[0], whole.edited_lines) if whole else None

    def _check_part(self, part: Part) -> None:
        check = part.check(self._ptxas())
        self.usage = {each.kernel: each for each in check.kernels}
        self._find_include_lines(check)
        self.drafted = self._with_omissions(check)

    def _read(self) -> Sequence[Target]:
        try:
            if inputs := self.environment.inputs:
                self._compilation = self._compile(inputs)
        except NotForGpuError as error:
            self._not_for_gpu = list(error.diagnostics)
        except SourceError as error:
            self._refusal = list(error.diagnostics)
        self._history.compilation = self._compilation or self._history.compilation
        targets = self._compilation.targets if self._compilation and self.language.is_built else ()
        self._history.target = next(iter(targets), None)
        return targets

    def _compile(self, inputs: Inputs) -> Compilation | None:
        """The text as a source, or through a source that includes it, or as a header alone."""
        around, workspace = self.surroundings, self._engine.workspace
        source = Source(self.environment.path, self.text.source, inputs, around.open_files)
        if around.inclusion is not Inclusion.NEVER:
            previous = self._history.compilation
            search = IncluderSearch(
                source, self.language, around.folders, workspace, self._follow, previous
            )
            route, compilation = search.run(around.route)
            self.surroundings = around._replace(route=route)
            if compilation or around.inclusion is Inclusion.REQUIRED:
                self._source = compilation.source if compilation else None
                return compilation
            if includers_of(source.path):
                source = source._replace(as_header=AsHeader(includer=None))
        self._source = source
        return workspace.read(source, self.language, self._history.compilation)

    def _follow(self, paths: list[str]) -> None:
        self.environment.follow(paths)  # It may be swapped for an equal one at any time.

    def _is_prompt(self, compilation: Compilation, number: int) -> bool:
        """Whether a target is checked at once, so that what was shown for it does not vanish."""
        return number == 0 or compilation.targets[number] in self._faulty

    async def _examined(self, compilation: Compilation, number: int) -> Check:
        lane = Lane.BACKGROUND if self._is_prompt(compilation, number) else Lane.IDLE
        return await self.once(lane, number, partial(self._examine, compilation, number))

    def _examine(self, compilation: Compilation, number: int) -> Check:
        includer = compilation.source.includer
        places = [*compilation.header_places, *([includer.path] if includer else [])]
        self._follow(places)
        check = compilation.examine(compilation.targets[number], self._ptxas(), ())
        if number == 0:
            self.usage = {each.kernel: each for each in check.kernels}
        elsewhere = self._find_include_lines(check)
        self._follow([*compilation.headers.own, *elsewhere])
        paths = (*places, *compilation.headers.own, *compilation.headers.read)
        self._names_read = frozenset(name for path in paths for name in _names_of(path))
        return check

    def _find_include_lines(self, check: Check) -> list[str]:
        """Returns the other files that its diagnostics are in."""
        elsewhere = [each.path for each in check.diagnostics if each.path]
        if compilation := self._compilation:
            self.include_lines |= {path: compilation.include_line(path) for path in elsewhere}
        return elsewhere

    def _ptxas(self) -> Ptxas | None:
        if self._found_ptxas is None and self.environment.wants_ptxas:
            self._found_ptxas = find_ptxas()
        return self._found_ptxas

    def _reported(self, compilation: Compilation, examined: Sequence[Check]) -> list[Diagnostic]:
        return self._with_omissions(compilation.summary(examined))

    def _with_omissions(self, check: Check) -> list[Diagnostic]:
        has_ptxas = self._found_ptxas is not None
        return [*self._omissions(check, has_ptxas), *check.diagnostics]

    def _omissions(self, check: Check, has_ptxas: bool) -> list[Diagnostic]:
        """Says what was not checked. A machine without ptxas is spared that hint on each file."""
        omissions = check.omissions if self.environment.wants_ptxas else ()
        shown = (each.diagnostic for each in omissions if each.severity)
        return [each for each in shown if has_ptxas or each.severity is not Severity.HINT]

    def _list_code(self, span: Span) -> Mapping[str, FunctionCode]:
        try:
            found = self._compilation.functions(span) if self._compilation else {}
        except SourceError:
            return {}
        self._code.update(found)
        self._is_listed = True
        return found

    def _compilation_for(self, arch: str | None) -> tuple[Compilation, Target]:
        """Our own, or one for an architecture that it lacks. Raises SourceError or ViewError."""
        compilation, source = self._compilation, self._source
        if not self.language.is_built:
            raise ViewError("this file is generated code already")
        if source and arch and not (compilation and _target_for(compilation, arch)):
            if arch not in self._for_other_archs:
                source = source._replace(inputs=source.inputs.for_arch(arch))
                read = self._engine.workspace.read
                self._for_other_archs[arch] = read(source, self.language, self._history.compilation)
            compilation = self._for_other_archs[arch]
        if compilation and (target := _target_for(compilation, arch)):
            return compilation, target
        if compilation:
            raise ViewError(f"this file cannot be built for {arch}")
        if faults := self._refusal or self._not_for_gpu:
            raise SourceError(*faults)
        raise ViewError("no CUDA source is known to include this header")

    async def once(self, lane: Lane, detail: Hashable, work: Callable[[], T]) -> T:
        """Runs `work` in its lane, unless that was done for the same `detail`."""
        self._ticket(True).require_current()
        if (lane, detail) not in self._tasks:
            self._tasks[lane, detail] = self._start(lane, work)
        result: T = await self._wait(self._tasks[lane, detail])
        return result

    def _start(self, lane: Lane, work: Callable[[], T]) -> "asyncio.Task[T]":
        async def in_turn() -> T:
            async with self._history.lanes[lane]:
                if lane is Lane.IDLE:
                    await self._engine.until_idle()
                return await self._engine.compile(work, self._ticket(self._may_use_reserve(lane)))

        task = asyncio.create_task(in_turn())
        task.add_done_callback(_forget_failure)
        return task

    def _may_use_reserve(self, lane: Lane) -> bool:
        if lane is Lane.IDLE:
            # LLVM's jobs are many and short. One long run must not hold up all background work.
            return not self.language.uses_llvm
        return lane is not Lane.BACKGROUND

    async def _wait(self, task: "asyncio.Task[T]") -> T:
        """The task's result. Others may want it too, so a cancelled request leaves it running."""
        if not task.done():
            await asyncio.wait([task, self._cancellation], return_when=asyncio.FIRST_COMPLETED)
        if self._outdated.is_set():
            raise OutdatedError
        return task.result()

    def _ticket(self, is_urgent: bool) -> Ticket:
        return Ticket(is_urgent, self._outdated)


def _target_for(compilation: Compilation, arch: str | None) -> Target | None:
    return next((each for each in compilation.targets if arch in (None, each.arch)), None)


def _with_own_faults(targets: Sequence[Target], checks: Sequence[Check]) -> frozenset[Target]:
    """The targets that are the first to break some rule at some place."""
    first: dict[Hashable, Target] = {}
    for target, check in zip(targets, checks, strict=True):
        for each in check.diagnostics:
            first.setdefault((each.path, each.span, each.rule), target)
    return frozenset(first.values())


def _names_of(path: str) -> set[str]:
    """What a file is called, whichever folders lead to it."""
    real = os.path.realpath(path) if os.path.islink(path) else path
    return {os.path.basename(path), os.path.basename(real)}


def _forget_failure(task: "asyncio.Task[Any]") -> None:
    """Keeps asyncio from logging a task's exception. Whoever still waits reports it."""
    if not task.cancelled():
        task.exception()
