"""The whole compiles that follow the drafts which `watch` has written."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from ptxbuild.buildtool.batch import Result, Unconfirmed
from ptxbuild.core.artifacts.results import Build
from ptxbuild.core.runtime.tickets import Ticket, current_ticket


class _Running(NamedTuple):
    result: "Future[Result[Build]]"
    outdated: threading.Event


class Confirmations:
    """Finishes drafts in the background, each by its source. `wake` is called when one is done."""

    def __init__(self, workers: int, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._threads = ThreadPoolExecutor(max(workers - 1, 1))  # One is for the next edit.
        self._running: dict[str, _Running] = {}

    def close(self) -> None:
        self.cancel_all()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def start(self, drafts: Iterable[Unconfirmed]) -> None:
        for draft, finish in drafts:
            ticket = Ticket(is_urgent=False, outdated=threading.Event())
            work = self._threads.submit(ticket.context().run, _finished, draft, finish)
            self._running[draft.task.path] = _Running(work, ticket.outdated)
            work.add_done_callback(lambda _: self._wake())

    def cancel(self, paths: Iterable[str]) -> None:
        for path in self._running.keys() & paths:
            self._running.pop(path).outdated.set()

    def cancel_all(self) -> None:
        self.cancel(list(self._running))

    def take_finished(self) -> list[Result[Build]]:
        done = [path for path, each in self._running.items() if each.result.done()]
        return [self._running.pop(path).result.result() for path in done]


def _finished(draft: Result[Build], finish: Callable[[], Build]) -> Result[Build]:
    current_ticket.get().require_current()
    started = time.monotonic()
    return draft._replace(outcome=finish(), started=started)
