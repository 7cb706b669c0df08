"""Runs `ptxbuild check` on a workspace folder, for the files that are not open.

It is the command itself in a process of its own, so that the two cannot differ, and so that it
takes no time from the requests.
"""

import asyncio
import json
import os
import sys
from asyncio.subprocess import PIPE
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from lsprotocol import types

from ptxbuild.core.base.diagnostics import Diagnostic, Severity
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.source import saved_text
from ptxbuild.core.config.errors import SettingsError
from ptxbuild.core.config.options import Options
from ptxbuild.core.config.settings import Projects
from ptxbuild.core.file_settings import file_settings
from ptxbuild.core.registry import LANGUAGES, source_language
from ptxbuild.core.runtime.limits import core_count
from ptxbuild.core.sources import SourceFinder
from ptxbuild.lsp import convert
from ptxbuild.lsp.text import Text

# Without -P, Python would look for our modules in the project's folder.
_COMMAND = (sys.executable, "-P", "-m", "ptxbuild.lsp.tethered", "check", "--output-format=json")
_MOST_SOURCES, _MOST_CPP_SOURCES = 1000, 10  # One in C++ takes seconds, any other milliseconds.
_MOST_JOBS = 4
_TOO_LARGE = (
    "Only open files are checked, since this folder has many sources. To check them all, run"
    " ptxbuild's Check command, or set its `closedFiles` to `always`."
)

Record = dict[str, Any]  # A diagnostic in the command's JSON.


class Outcome(NamedTuple):
    """What the command found, and why any files were not checked."""

    records: Sequence[Record] = ()
    failure: str = ""
    is_declined: bool = False  # It would take long, and nobody has asked for it.

    def diagnostics(self, folder: str, encoding: str) -> Iterator[tuple[str, types.Diagnostic]]:
        """Each with its file. What was not checked is said of the folder, lest it pass for fine."""
        text_of = lru_cache(maxsize=8)(lambda path: Text.of(saved_text(path), encoding))

        def place(record: Record) -> _Place:
            path = os.path.normpath(os.path.join(folder, record["path"]))
            return _Place(path, text := text_of(path), _span(record, text))

        if self.is_declined:
            yield folder, _notice(_TOO_LARGE, types.DiagnosticSeverity.Information)
        if self.failure:
            yield folder, _notice(f"Not all was checked: {self.failure}")
        for record in self.records:
            path, text, span = place(record)
            related = [(place(each).location, each["message"]) for each in record["related"]]
            found = Diagnostic(
                record["rule"], record["message"], span, Severity(record["severity"])
            )
            yield path, convert.diagnostic(text, found, None, related=related)


class _Place(NamedTuple):
    path: str
    text: Text
    span: Span

    @property
    def location(self) -> types.Location:
        return types.Location(convert.uri_of(self.path), self.text.range(self.span))


def outcome_without_check(folder: str, only_if_few: bool) -> Outcome | None:
    """The outcome for a folder with no sources, too many or invalid settings. Otherwise None."""
    projects = Projects(folder)
    finder = SourceFinder(
        projects, lambda path: file_settings(path, projects.of_file(path), Options())
    )
    try:
        sources = finder.in_folder(folder, projects.of_folder(folder), LANGUAGES)
    except SettingsError as error:
        where = {"path": error.path, "line": error.line, "column": 1, "related": []}
        fault = {"rule": "invalid-settings", "severity": "error", "message": error.message}
        return Outcome([where | fault])
    in_cpp = sum(source_language(each).has_headers for each in sources)
    if only_if_few and (len(sources) > _MOST_SOURCES or in_cpp > _MOST_CPP_SOURCES):
        return Outcome(is_declined=True)
    return None if sources else Outcome()


async def check(folder: str, arguments: Sequence[str]) -> Outcome:
    """Cancelling this ends the command."""
    command = [*_COMMAND, f"--jobs={min(max(core_count() // 2, 1), _MOST_JOBS)}", *arguments]
    try:
        process = await asyncio.create_subprocess_exec(
            *command, cwd=folder, stdin=PIPE, stdout=PIPE, stderr=PIPE
        )
    except (OSError, ValueError) as error:
        return Outcome(failure=str(error))
    assert process.stdin
    assert process.stdout
    assert process.stderr
    try:
        output, log, _ = await asyncio.gather(
            process.stdout.read(), process.stderr.read(), process.wait()
        )
    finally:
        process.stdin.close()
    said = log.decode(errors="replace").splitlines()
    errors = [line for line in said if ": error: " in line]
    try:
        return Outcome(json.loads(output), "\n".join(errors))
    except ValueError:
        return Outcome(failure="\n".join(errors or said[-1:]) or "`ptxbuild check` was stopped")


def _span(record: Record, text: Text) -> Span:
    start = record["line"], record["column"]
    end = (record["end_line"], record["end_column"]) if "end_line" in record else start
    return Span(*(text.lines.offset(line - 1, column - 1) for line, column in (start, end)))


def _notice(
    message: str, severity: types.DiagnosticSeverity = types.DiagnosticSeverity.Error
) -> types.Diagnostic:
    top = types.Position(0, 0)
    return types.Diagnostic(types.Range(top, top), message, severity, source=convert.SOURCE)
