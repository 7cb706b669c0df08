"""A run of the compiler on a guess at the preprocessed text, beside the preprocessor."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from ptxbuild.core.runtime.tickets import current_ticket
from ptxbuild.core.tools.nvcc.nvcc import Compiled


class HeadStart:
    """A run that has begun. Its result counts only for the very text that it was given."""

    def __init__(self, text: bytes, compile_text: Callable[[bytes], Compiled]) -> None:
        self._text = text
        self._ticket = current_ticket.get().child()
        thread = ThreadPoolExecutor(1)
        self._run = thread.submit(self._ticket.context().run, compile_text, text)
        thread.shutdown(wait=False)

    def result_for(self, text: bytes) -> Compiled | None:
        """Waits for the result if the guess was right, and else ends the run."""
        if text == self._text:
            return self._run.result()
        self.cancel()
        return None

    def cancel(self) -> None:
        self._ticket.outdated.set()
