"""Runs the work on one version of a document in turn, once, and only while it is wanted."""

import asyncio
import threading
from collections.abc import Callable, Hashable, Mapping
from enum import Enum, auto
from typing import Any, TypeVar

from ptxbuild.core.runtime.tickets import OutdatedError, Ticket
from ptxbuild.lsp.engine import Engine

T = TypeVar("T")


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


class Jobs:
    """One version's jobs. Whatever waits raises OutdatedError after `cancel`."""

    def __init__(self, engine: Engine, locks: Mapping[Lane, asyncio.Lock], uses_llvm: bool) -> None:
        self._engine = engine
        self._locks = locks  # The document's other versions have the same.
        self._uses_llvm = uses_llvm
        self._tasks: dict[Hashable, asyncio.Task[Any]] = {}
        self._outdated = threading.Event()
        self._cancellation: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

    @property
    def is_outdated(self) -> bool:
        return self._outdated.is_set()

    def cancel(self) -> None:
        if not self._outdated.is_set():
            self._outdated.set()
            self._cancellation.set_result(None)
            self._tasks.clear()

    async def pause(self, seconds: float) -> None:
        await asyncio.wait([self._cancellation], timeout=seconds)
        self._ticket(True).require_current()

    async def run(self, lane: Lane, work: Callable[[], T]) -> T:
        return await self._wait(self._start(lane, work))

    async def once(self, lane: Lane, detail: Hashable, work: Callable[[], T]) -> T:
        """Runs `work` in its lane, unless that was done for the same `detail`."""
        self._ticket(True).require_current()
        if (lane, detail) not in self._tasks:
            self._tasks[lane, detail] = self._start(lane, work)
        result: T = await self._wait(self._tasks[lane, detail])
        return result

    def has_done(self, lane: Lane, detail: Hashable) -> bool:
        task = self._tasks.get((lane, detail))
        return task is not None and task.done()

    def _start(self, lane: Lane, work: Callable[[], T]) -> "asyncio.Task[T]":
        async def in_turn() -> T:
            async with self._locks[lane]:
                if lane is Lane.IDLE:
                    await self._engine.until_idle()
                return await self._engine.compile(work, self._ticket(self._may_use_reserve(lane)))

        task = asyncio.create_task(in_turn())
        task.add_done_callback(_forget_failure)
        return task

    def _may_use_reserve(self, lane: Lane) -> bool:
        if lane is Lane.IDLE:
            # LLVM's jobs are many and short. One long run must not hold up all background work.
            return not self._uses_llvm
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


def _forget_failure(task: "asyncio.Task[Any]") -> None:
    """Keeps asyncio from logging a task's exception. Whoever still waits reports it."""
    if not task.cancelled():
        task.exception()
