"""An open document: its text as it stands, and all that has been worked out from that."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from ptxbuild.core.editing.answers import Reading
from ptxbuild.core.editing.readings import read
from ptxbuild.core.registry import Language
from ptxbuild.core.runtime.tickets import OutdatedError
from ptxbuild.lsp.analysis import Analysis, History
from ptxbuild.lsp.engine import Engine
from ptxbuild.lsp.environment import Environment
from ptxbuild.lsp.text import Text

T = TypeVar("T")

# A text this short compiles within a few frames, so that a fuller answer is worth waiting for.
_SHORT_TEXT = 32_000
_PATIENCE_SECONDS = 0.25


class Snapshot(NamedTuple):
    """A text that no later edit changes, be it open or on disk."""

    uri: str
    text: Text
    reading: Reading


class Document:
    def __init__(
        self,
        uri: str,
        path: str,
        language: Language | None,
        text: Text,
        version: int,
        engine: Engine,
    ) -> None:
        self.uri = uri
        self.path = path  # For a text that is in no file, one in the folder whose settings apply.
        self.language = language
        self.version = version
        self.snapshot = Snapshot(uri, text, read(text.source, language))
        self.analysis: Analysis | None = None  # Only while an open document is compiled.
        self._engine = engine
        self._history = History()

    @property
    def patience(self) -> float:
        """How many seconds an answer may wait for what only the compiler can add."""
        return _PATIENCE_SECONDS if len(self.snapshot.text.source) < _SHORT_TEXT else 0

    def change(self, text: Text, version: int) -> None:
        reading = read(text.source, self.language, self.snapshot.reading)
        self.snapshot, self.version = Snapshot(self.uri, text, reading), version

    def analyse(self, language: Language, environment: Environment) -> Analysis:
        self.stop()
        text = self.snapshot.text
        self.analysis = Analysis(text, language, environment, self._engine, self._history)
        return self.analysis

    def analyse_aside(self, text: Text, language: Language, environment: Environment) -> Analysis:
        """The analysis of another text, which leaves no mark on that of the text as it stands."""
        history = History(self._history.compilation)
        return Analysis(text, language, environment, self._engine, history)

    def stop(self) -> None:
        if self.analysis:
            self.analysis.cancel()
        self.analysis = None

    async def latest(self, ask: Callable[[Analysis], Awaitable[T]]) -> T | None:
        """Asks again whenever the text changes first. None if there is nothing to compile."""
        while self.analysis:
            with suppress(OutdatedError):
                return await ask(self.analysis)
        return None

    async def briefly(self, work: Callable[[], Awaitable[object]]) -> None:
        """Gives the work of an analysis as much time as `patience` allows."""
        if self.patience:
            with suppress(TimeoutError, OutdatedError):
                async with asyncio.timeout(self.patience):
                    await work()
