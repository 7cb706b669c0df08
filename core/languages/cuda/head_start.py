"""A run of the compiler on a guess at the preprocessed text, beside the preprocessor."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context

from ptxbuild.core.runtime.tickets import Ticket, current_ticket
from ptxbuild.core.tools.nvcc.nvcc import Compiled


class _Outdated(threading.Event):
    """An event that also counts as set once another is."""

    def __init__(self, other: threading.Event) -> None:
        super().__init__()
        self._other = other

    def is_set(self) -> bool:
        return super().is_set() or self._other.is_set()


class HeadStart:
    """A run that has begun. Its result counts only for the very text that it was given."""

    def __init__(self, text: bytes, compile_text: Callable[[bytes], Compiled]) -> None:
        self._text = text
        is_urgent, outdated = current_ticket.get()
        self._outdated, context = _Outdated(outdated), Context()
        context.run(current_ticket.set, Ticket(is_urgent, self._outdated))
        thread = ThreadPoolExecutor(1)
        self._run = thread.submit(context.run, compile_text, text)
        thread.shutdown(wait=False)

    def result_for(self, text: bytes) -> Compiled | None:
        """Waits for the result if the guess was right, and else ends the run."""
        if text == self._text:
            return self._run.result()
        self.cancel()
        return None

    def cancel(self) -> None:
        self._outdated.set()
