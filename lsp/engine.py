"""Runs the workspace's work in threads beside the event loop."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import Context
from functools import partial
from typing import Any, TypeVar

from ptxbuild.core.config.options import InvalidOptionError
from ptxbuild.core.runtime.limits import Limits, core_count
from ptxbuild.core.runtime.tickets import Ticket, current_ticket
from ptxbuild.core.workspace import Workspace

T = TypeVar("T")

_URGENT_WORKERS = 2  # Background work leaves these free.
_MOST_BACKGROUND_WORKERS = 4
_THREADS = 32
_IDLE_SECONDS = 2
_CLOSING_SECONDS = 0.5


class Engine:
    def __init__(self, limits: Limits, on_idle: Callable[[], object]) -> None:
        """`on_idle` is called after each pause in the work."""
        background = min(max(core_count() - 1, 1), _MOST_BACKGROUND_WORKERS)
        open_ = partial(Workspace.open, limits, background + _URGENT_WORKERS, _URGENT_WORKERS)
        self.trouble = ""  # For the user, once there is an editor to show it.
        try:
            self.workspace = open_()
        except InvalidOptionError as error:
            self.trouble = f"ptxbuild's shared cache is not used: {error}"
            del os.environ["PTXBUILD_SHARED_CACHE"]  # Also for the check of closed files.
            self.workspace = open_()
        self._on_idle = on_idle
        self._threads = ThreadPoolExecutor(_THREADS)
        self._running: set[Future[Any]] = set()
        self._compiling = 0
        self._idle = asyncio.Event()
        self._idle_timer: asyncio.TimerHandle | None = None

    async def compile(self, work: Callable[[], T], ticket: Ticket) -> T:
        """Runs `work` in a thread. With an outdated ticket, its next job raises OutdatedError."""

        def with_ticket() -> T:
            current_ticket.set(ticket)
            ticket.require_current()
            return work()

        self._compiling += 1
        self._idle.clear()
        try:
            return await self.in_thread(lambda: Context().run(with_ticket))
        finally:
            self._compiling -= 1
            if not self._compiling:
                self._idle.set()
            self._restart_idle_timer()

    async def until_idle(self) -> None:
        """Waits until nothing is being compiled."""
        while self._compiling:
            await self._idle.wait()

    def in_thread(self, work: Callable[[], T]) -> "asyncio.Future[T]":
        self._running.add(future := self._threads.submit(work))
        future.add_done_callback(self._running.discard)
        return asyncio.wrap_future(future)

    def close(self) -> None:
        """Stops the workers and saves the cache, once running work had a moment to end."""
        self.workspace.close(before_saving=lambda: wait(self._running.copy(), _CLOSING_SECONDS))

    def _restart_idle_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        self._idle_timer = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._on_idle)
