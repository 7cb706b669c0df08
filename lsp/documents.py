"""An open document: its text as it stands, and all that has been worked out from that."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from ptxbuild.core.editing.answers import Products, Reading
from ptxbuild.core.editing.readings import read
from ptxbuild.core.editing.sass import SassReading
from ptxbuild.core.registry import Language
from ptxbuild.core.runtime.limits import LARGE_SOURCE_BYTES
from ptxbuild.core.runtime.tickets import OutdatedError
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.engine import Engine
from ptxbuild.lsp.environment import Environment
from ptxbuild.lsp.surroundings import Surroundings
from ptxbuild.lsp.text import Text
from ptxbuild.lsp.version import History, Version

T = TypeVar("T")

# A short text compiles within a few frames, so that a fuller answer is worth waiting for.
_PATIENCE_SECONDS = 0.25
_SASS_ID = "nvsass"  # To editors, `sass` is a language for style sheets.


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
        version_number: int,
        engine: Engine,
        editor_id: str = "",
    ) -> None:
        self.uri = uri
        self.path = path  # For a text that is in no file, one in the folder whose settings apply.
        self.language = language
        self.version_number = version_number  # The editor's.
        self._is_sass = editor_id == _SASS_ID
        self.snapshot = Snapshot(uri, text, self._read(text, None))
        self.analysis: Analysis | None = None  # Only while an open document is compiled.
        self.chosen: tuple[str, ...] = ()  # Instantiations for the hints, the latest choice first.
        self._history = History(engine)

    def change(self, text: Text, version_number: int) -> None:
        reading = self._read(text, self.snapshot.reading)
        self.snapshot, self.version_number = Snapshot(self.uri, text, reading), version_number

    def analyse(
        self, language: Language, environment: Environment, surroundings: Surroundings
    ) -> Analysis:
        self.stop()
        text = self.snapshot.text
        self.analysis = Analysis(Version(text, language, environment, surroundings, self._history))
        return self.analysis

    def analyse_other_text(
        self, text: Text, language: Language, environment: Environment, surroundings: Surroundings
    ) -> Analysis:
        """The analysis of another text, which leaves no mark on that of the text as it stands."""
        history = History(self._history.engine, self._history.compilation)
        return Analysis(Version(text, language, environment, surroundings, history))

    def stop(self) -> None:
        if self.analysis:
            self.analysis.jobs.cancel()
        self.analysis = None

    async def latest(self, ask: Callable[[Analysis], Awaitable[T]]) -> T | None:
        """The answer for the newest version of the text. None if there is nothing to compile."""
        while self.analysis:
            with suppress(OutdatedError):
                return await ask(self.analysis)
        return None

    async def briefly(self, work: Callable[[Analysis], Awaitable[object]]) -> Products:
        """What is known of this version, after waiting a moment for `work` if the text is short."""
        if (analysis := self.analysis) is None:
            return Products()
        if len(self.snapshot.text.source) < LARGE_SOURCE_BYTES:
            with suppress(TimeoutError, OutdatedError):
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    await work(analysis)
        return analysis.products

    def _read(self, text: Text, previous: Reading | None) -> Reading:
        if self._is_sass:  # It is only ever a view, so no language of sources has it.
            return SassReading(text.source, previous)
        return read(text.source, self.language, previous)
