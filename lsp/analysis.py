"""What the compiler says about one version of a document. Each part is worked out when wanted."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

from ptxbuild.core.compiler.codegen import Generated
from ptxbuild.core.compiler.preview import (
    FunctionCode,
    PlacedCode,
    Preview,
    Products,
)
from ptxbuild.core.compiler.stages import Compilation
from ptxbuild.core.compiler.tickets import OutdatedError, Ticket
from ptxbuild.core.diagnostics import Diagnostic, Severity, SourceError
from ptxbuild.core.edits import Span
from ptxbuild.core.inputs import Inputs
from ptxbuild.core.resources.examination import Findings
from ptxbuild.core.resources.usage import Usage
from ptxbuild.core.targets.target import Target
from ptxbuild.lsp.engine import Engine
from ptxbuild.lsp.environment import Environment
from ptxbuild.lsp.text import Text

T = TypeVar("T")


class History:
    """What the versions of one document share."""

    def __init__(self) -> None:
        self.compilation: Compilation | None = None  # The newest, to take work over from.
        self.target: Target | None = None
        # Work of one kind runs in turn, so that each run finds what the one before has done.
        self.lanes: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)


class Analysis:
    """Each language has a subclass. Whatever waits raises OutdatedError after `cancel`."""

    def __init__(
        self, text: Text, environment: Environment, engine: Engine, history: History
    ) -> None:
        self.text = text
        self.environment = environment
        self._refusal = [environment.fault] if environment.fault else []
        self.generated: Generated | None = None  # For the first target.
        self.full_result: list[Diagnostic] | None = None
        self.usage: dict[str, Usage] = {}  # Once checked in full, by the names that `code` has.
        self._code: dict[str, FunctionCode] = {}
        self._engine = engine
        self._history = history
        self._tasks: dict[Hashable, asyncio.Task[Any]] = {}
        self._outdated = threading.Event()
        self._cancellation: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

    @property
    def products(self) -> Products:
        """Without waiting. Until this version has been read, the target is the last one's."""
        return Products(
            self._history.target, self._code, self.generated.text if self.generated else ""
        )

    @property
    def has_raised_version(self) -> bool:
        """Whether LLVM needed a later PTX version than the one that code was first listed with."""
        return False

    def cancel(self) -> None:
        if not self._outdated.is_set():
            self._outdated.set()
            self._cancellation.set_result(None)
            self._tasks.clear()

    async def pause(self, seconds: float) -> None:
        await asyncio.wait([self._cancellation], timeout=seconds)
        self._ticket(True).require_current()

    async def targets(self) -> tuple[Target, ...]:
        """Reads the text. There are none if it is refused, or is nothing to compile."""
        return await self._once("read", (), self._read_or_refuse)

    async def quick_diagnostics(self) -> list[Diagnostic]:
        await self.targets()
        return self._refusal

    async def full_diagnostics(self) -> list[Diagnostic]:
        found = await self.quick_diagnostics()
        if (inputs := self.environment.inputs) and not self._refusal:
            found = await self._once("background", "full", lambda: self._check(inputs))
        self.full_result = found
        return found

    async def code(self, span: Span, lane: str = "code") -> Mapping[str, PlacedCode]:
        """For the functions that reach into `span`."""
        return {}

    async def preview(self, arch: str | None) -> Preview | None:
        """None if the text has errors for that architecture."""
        return None

    def _read(self, inputs: Inputs) -> tuple[Target, ...]:
        """Runs once in a thread, before all else. Raises SourceError to refuse the text."""
        return ()

    def _check(self, inputs: Inputs) -> list[Diagnostic]:
        """Runs once in a thread, for all the diagnostics of a text that was not refused."""
        return []

    def _diagnostics(self, found: Findings) -> list[Diagnostic]:
        """With what was left out. A machine without ptxas is spared the same hint on each file."""
        omissions = found.omissions if self.environment.wants_ptxas else ()
        shown = (each.diagnostic for each in omissions if each.severity)
        if self.environment.ptxas is None:
            shown = (each for each in shown if each.severity is not Severity.HINT)
        return [*shown, *found.diagnostics]

    def _read_or_refuse(self) -> tuple[Target, ...]:
        targets: tuple[Target, ...] = ()
        try:
            if self.environment.inputs:
                targets = self._read(self.environment.inputs)
        except SourceError as error:
            self._refusal = list(error.diagnostics)
        self._history.target = next(iter(targets), None)
        return targets

    async def _once(self, lane: str, detail: Hashable, work: Callable[[], T]) -> T:
        self._ticket(True).require_current()
        if (lane, detail) not in self._tasks:
            self._tasks[lane, detail] = self._start(lane, work)
        result: T = await self._wait(self._tasks[lane, detail])
        return result

    def _start(self, lane: str, work: Callable[[], T]) -> "asyncio.Task[T]":
        async def in_turn() -> T:
            async with self._history.lanes[lane]:
                return await self._engine.compile(work, self._ticket(lane != "background"))

        task = asyncio.create_task(in_turn())
        task.add_done_callback(_forget_failure)
        return task

    async def _wait(self, task: "asyncio.Task[T]") -> T:
        """Others may want the same result, so a cancelled request leaves the task running."""
        if not task.done():
            await asyncio.wait([task, self._cancellation], return_when=asyncio.FIRST_COMPLETED)
        if self._outdated.is_set():
            raise OutdatedError
        return task.result()

    def _ticket(self, is_urgent: bool) -> Ticket:
        return Ticket(is_urgent, self._outdated)


def _forget_failure(task: "asyncio.Task[Any]") -> None:
    """Whoever still waits reports it. Otherwise asyncio would log it."""
    if not task.cancelled():
        task.exception()
