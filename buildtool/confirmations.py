"""The whole compiles that follow the drafts which `watch` has written."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import Context
from typing import NamedTuple

from ptxbuild.buildtool.batch import Result
from ptxbuild.core.artifacts.results import Build
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.runtime.tickets import Ticket, current_ticket
from ptxbuild.core.workspace import Workspace


class _Running(NamedTuple):
    result: "Future[Result[Build]]"
    outdated: threading.Event


class Confirmations:
    """Drafts builds, and finishes each in the background. `wake` is called when one is finished."""

    def __init__(self, workspace: Workspace, wake: Callable[[], None]) -> None:
        self._workspace = workspace
        self._wake = wake
        self._threads = ThreadPoolExecutor(max(workspace.size - 1, 1))  # One is for the next edit.
        self._finishers: dict[str, Callable[[], Build]] = {}  # By source, as the rest are.
        self._written: dict[str, Result[Build]] = {}
        self._running: dict[str, _Running] = {}

    def close(self) -> None:
        self.cancel_all()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def draft(self, source: Source) -> Build:
        build, finish = self._workspace.draft(source)
        if finish:
            self._finishers[source.path] = finish
        return build

    def note(self, result: Result[Build]) -> None:
        """Takes in what is being written for a source, which may be a draft."""
        if result.task.path in self._finishers:
            self._written[result.task.path] = result

    def start(self) -> None:
        """Starts on the drafts that were written. Any sooner, it would hold up the others."""
        for path, draft in self._written.items():
            ticket = Ticket(is_urgent=False, outdated=threading.Event())
            work = self._threads.submit(
                Context().run, _finish, draft, self._finishers[path], ticket
            )
            self._running[path] = _Running(work, ticket.outdated)
            work.add_done_callback(lambda _: self._wake())
        self._written, self._finishers = {}, {}

    def cancel(self, paths: Iterable[str]) -> None:
        for path in self._running.keys() & paths:
            self._running.pop(path).outdated.set()

    def cancel_all(self) -> None:
        self.cancel(list(self._running))

    def take_finished(self) -> list[Result[Build]]:
        done = [path for path, each in self._running.items() if each.result.done()]
        return [self._running.pop(path).result.result() for path in done]


def _finish(draft: Result[Build], finish: Callable[[], Build], ticket: Ticket) -> Result[Build]:
    current_ticket.set(ticket)
    ticket.require_current()
    started = time.monotonic()
    return draft._replace(outcome=finish(), started=started)
