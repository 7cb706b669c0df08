"""Shows what `ptxbuild check` finds in the files that no open document speaks for."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Mapping
from functools import cache, partial
from typing import NamedTuple

from lsprotocol import types

from ptxbuild.lsp import convert
from ptxbuild.lsp.checking import Outcome, check, outcome_without_check
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.preferences import Reach
from ptxbuild.lsp.server import Server

_PAUSE_SECONDS = 0.3  # Changes on disk come in bursts.
# With that option, an architecture of the other vendor is passed over, as it is for an open file.
_WHOLE_FOLDER = ("--force-exclude", ".")


class _Report(NamedTuple):
    """One file's diagnostics."""

    path: str
    items: list[types.Diagnostic]


class ClosedFiles:
    """The last check of the workspace folders. Files go by their real paths."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._outcomes: dict[str, Outcome] = {}
        self._found: dict[str, _Report] = {}
        self._shown: dict[str, _Report] = {}
        self._is_due = False
        self._checking: asyncio.Task[None] | None = None

    def check_soon(self) -> None:
        """After a change on disk. One check runs at a time, and at most one waits."""
        self._is_due = True
        if self._checking is None or self._checking.done():
            self._checking = self._server.in_background(self._check_while_due())

    def start_over(self) -> None:
        """After a change of the folders or the editor's settings."""
        if self._checking:
            self._checking.cancel()
        self._checking, self._outcomes = None, {}
        self.check_soon()

    def standing_in_for(self, document: Document) -> list[types.Diagnostic]:
        """Those to show for an open document, such as a header of HIP, that has none of its own."""
        report = self._found and not _speaks(document) and self._found.get(_real(document))
        return report.items if report and report.path == document.path else []

    def show(self) -> None:
        """Publishes what has changed, by a check or because a document came or went."""
        if not self._found and not self._shown:
            return
        server = self._server
        speakers = list(filter(_speaks, server.documents.values()))
        spoken_for = set(map(_real, speakers))
        # Unless the client pulls them, a document's own diagnostics take the place of ours.
        replaced = set() if server.is_pulled else {each.path for each in speakers}
        wanted = {real: each for real, each in self._found.items() if real not in spoken_for}
        for real, (path, items) in (self._shown | wanted).items():
            if wanted.get(real) != self._shown.get(real) and path not in replaced:
                uri, now = convert.uri_of(path), items if real in wanted else []
                server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, now))
        self._shown = wanted

    async def _check_while_due(self) -> None:
        server = self._server
        while self._is_due:
            await asyncio.sleep(_PAUSE_SECONDS)
            await server.engine.until_idle()
            self._is_due = False
            outcomes = {folder: await self._check(folder) for folder in server.folders}
            found = await server.engine.in_thread(partial(self._reports, outcomes))
            self._outcomes, self._found = outcomes, found
            self.show()

    async def _check(self, folder: str) -> Outcome:
        preferences = self._server.preferences
        arguments = preferences.folders_to_check.get(folder)
        if arguments is None and preferences.closed_files is Reach.NEVER:
            return Outcome()
        if (last := self._outcomes.get(folder)) and last.is_declined:
            return last  # Even counting that many takes time.
        if not arguments:
            only_if_few = arguments is None and preferences.closed_files is Reach.IF_FEW
            look = partial(outcome_without_check, folder, only_if_few)
            if outcome := await self._server.engine.in_thread(look):
                return outcome
        return await check(folder, preferences.for_check(arguments or _WHOLE_FOLDER))

    def _reports(self, outcomes: Mapping[str, Outcome]) -> dict[str, _Report]:
        # Folders may overlap, or share a header.
        by_path: defaultdict[str, dict[str, types.Diagnostic]] = defaultdict(dict)
        for folder, outcome in outcomes.items():
            for path, item in outcome.diagnostics(folder, self._server.encoding):
                by_path[path][repr(item)] = item
        return {
            os.path.realpath(path): _Report(path, list(items.values()))
            for path, items in by_path.items()
        }


@cache
def closed_files(server: Server) -> ClosedFiles:
    return ClosedFiles(server)


def _speaks(document: Document) -> bool:
    """Whether it is a file with diagnostics of its own."""
    analysis = document.analysis
    return bool(analysis and analysis.version.is_served and convert.path_of(document.uri))


def _real(document: Document) -> str:
    return os.path.realpath(document.path)
