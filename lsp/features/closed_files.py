"""Shows what `ptxbuild check` finds in the files that no open document speaks for."""

import asyncio
import os
from collections.abc import Iterable, Sequence
from functools import cache, partial
from getopt import GetoptError
from typing import NamedTuple

from lsprotocol import types

from ptxbuild.lsp import convert
from ptxbuild.lsp.checking.arguments import Selection
from ptxbuild.lsp.checking.changes import Bearing, Change, bearing_of
from ptxbuild.lsp.checking.command import check
from ptxbuild.lsp.checking.outcome import Outcome, diagnostics_of
from ptxbuild.lsp.checking.survey import Survey
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.preferences import Reach
from ptxbuild.lsp.server import Server

_PAUSE_SECONDS = 0.3  # Changes on disk come in bursts.


class _Report(NamedTuple):
    """One file's diagnostics."""

    path: str
    items: list[types.Diagnostic]


class ClosedFiles:
    """The last check of each workspace folder. Files go by their real paths."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._by_folder: dict[str, dict[str, _Report]] = {}
        self._inputs: dict[str, set[str]] = {}  # Of each folder's check.
        self._declined: set[str] = set()  # Even counting the sources of these folders takes time.
        self._saved: set[str] = set()  # The open files that changed since the newest check began.
        self._found: dict[str, _Report] = {}  # In all folders.
        self._shown: dict[str, _Report] = {}
        self._due = Bearing.NOTHING
        self._checking: asyncio.Task[None] | None = None

    def start_over(self) -> None:
        """Replaces a running check, after a change of the folders or the editor's settings."""
        if self._checking:
            self._checking.cancel()
        self._checking = None
        self._check_soon(Bearing.SOURCES)

    def note_save(self, path: str) -> None:
        self._forget_if_open([path])
        self._check_soon(Bearing.DIAGNOSTICS)

    async def note_changes(self, changes: Sequence[Change]) -> None:
        """Checks again if the changes may matter. With none, the editor does not know them."""
        server, bearing = self._server, Bearing.SOURCES
        if changes:
            inputs = {path for each in self._inputs.values() for path in each}
            judge = partial(bearing_of, changes, server.start_folders, inputs)
            bearing = await server.engine.in_thread(judge)
        if bearing is not Bearing.NOTHING:
            self._forget_if_open(path for path, _ in changes)
            self._check_soon(bearing)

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

    def _forget_if_open(self, changed: Iterable[str]) -> None:
        """Drops what was found in earlier texts, which would come back once the files close."""
        spoken_for = {_real(each) for each in self._server.documents.values() if _speaks(each)}
        if saved := spoken_for.intersection(map(os.path.realpath, changed)):
            self._saved |= saved
            self._gather()

    def _gather(self) -> None:
        """Joins the folders' reports, which may overlap or share a header, and shows them."""
        self._found = {}
        for reports in self._by_folder.values():
            for real in self._saved:
                reports.pop(real, None)
            for real, (path, items) in reports.items():
                earlier = self._found[real].items if real in self._found else []
                others = [each for each in items if each not in earlier]
                self._found[real] = _Report(path, earlier + others)
        self.show()

    def _check_soon(self, bearing: Bearing) -> None:
        """Has the folders checked after a pause. One check runs, and at most one waits."""
        self._due = max(self._due, bearing)
        if self._checking is None or self._checking.done():
            self._checking = self._server.in_background(self._check_while_due())

    async def _check_while_due(self) -> None:
        server = self._server
        while self._due is not Bearing.NOTHING:
            await asyncio.sleep(_PAUSE_SECONDS)
            await server.engine.until_idle()
            if self._due is Bearing.SOURCES:
                self._declined.clear()
            self._due = Bearing.NOTHING
            for folder in self._by_folder.keys() - server.folders:
                del self._by_folder[folder]
                self._inputs.pop(folder, None)
            self._gather()
            for folder in (each for each in server.folders if each not in self._declined):
                self._saved.clear()
                self._by_folder[folder] = await self._reports_or_failure(folder)
                self._gather()

    async def _reports_or_failure(self, folder: str) -> dict[str, _Report]:
        try:
            return await self._reports(await self._check(folder), folder)
        except GetoptError as error:
            failure = f"{error}; only the options of `build` and `watch` are followed"
        except Exception:
            self._server.report_bug()
            failure = "ptxbuild failed; see its log"
        return await self._reports(Outcome(failure=failure), folder)

    async def _check(self, folder: str) -> Outcome:
        preferences, in_thread = self._server.preferences, self._server.engine.in_thread
        arguments = preferences.folders_to_check.get(folder)
        if arguments is None and preferences.closed_files is Reach.NEVER:
            self._inputs.pop(folder, None)
            return Outcome()
        selection = Selection.parse(arguments or ())
        is_whole = not (selection.options or selection.paths)
        if is_whole:
            selection = Selection.whole_folder(preferences.command_line.arch or ())
        survey, outcome = Survey(folder, selection), None
        if is_whole:
            only_if_few = arguments is None and preferences.closed_files is Reach.IF_FEW
            outcome = await in_thread(partial(survey.outcome_without_check, only_if_few))
        if outcome and outcome.declined_since:
            self._declined.add(folder)
            self._inputs[folder] = set()
        else:
            self._inputs[folder] = await in_thread(survey.inputs)
        return outcome or await check(folder, selection, preferences.ptxas)

    async def _reports(self, outcome: Outcome, folder: str) -> dict[str, _Report]:
        server = self._server
        found = diagnostics_of(outcome, folder, server.encoding, server.preferences.ptxas)
        return await server.engine.in_thread(partial(_by_file, found))


@cache
def closed_files(server: Server) -> ClosedFiles:
    return ClosedFiles(server)


def _by_file(found: Iterable[tuple[str, types.Diagnostic]]) -> dict[str, _Report]:
    reports: dict[str, _Report] = {}
    real_path = cache(os.path.realpath)
    for path, item in found:
        reports.setdefault(real_path(path), _Report(path, [])).items.append(item)
    return reports


def _speaks(document: Document) -> bool:
    """Whether it is a file with diagnostics of its own."""
    analysis = document.analysis
    return bool(analysis and analysis.version.is_served and convert.path_of(document.uri))


def _real(document: Document) -> str:
    return os.path.realpath(document.path)
