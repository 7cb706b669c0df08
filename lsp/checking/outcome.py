"""What came of a folder's check, and its form as LSP's diagnostics."""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from lsprotocol import types

from ptxbuild.core.artifacts.omissions import NOT_CHECKED
from ptxbuild.core.base.diagnostics import Diagnostic, Severity
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.source import saved_text
from ptxbuild.core.workspace import find_ptxas
from ptxbuild.lsp import convert
from ptxbuild.lsp.findings import shows_omission
from ptxbuild.lsp.text import Text

JsonDiagnostic = dict[str, Any]  # As `check --output-format=json` writes it.


class Outcome(NamedTuple):
    """What the command found, and why any files were not checked."""

    found: Sequence[JsonDiagnostic] = ()
    failure: str = ""
    declined_since: str = ""  # Why it would take long, if nobody has asked for it.


class _Place(NamedTuple):
    path: str
    text: Text
    span: Span

    @property
    def location(self) -> types.Location:
        return types.Location(convert.uri_of(self.path), self.text.range(self.span))


def diagnostics_of(
    outcome: Outcome, folder: str, encoding: str, wants_ptxas: bool
) -> Iterator[tuple[str, types.Diagnostic]]:
    """Each with its file. What was not checked is said of the folder, lest it pass for fine."""
    text_of = lru_cache(maxsize=8)(lambda path: Text.of(saved_text(path), encoding))

    def place(entry: JsonDiagnostic) -> _Place:
        path = os.path.normpath(os.path.join(folder, entry["path"]))
        return _Place(path, text := text_of(path), _span(entry, text))

    if outcome.declined_since:
        message = (
            f"Only open files are checked, since {outcome.declined_since}. To check them all, run"
            " ptxbuild's Check command, or set its `closedFiles` to `always`."
        )
        yield folder, _notice(message, types.DiagnosticSeverity.Information)
    if outcome.failure:
        yield folder, _notice(f"Not all was checked: {outcome.failure}")
    has_ptxas = bool(outcome.found) and wants_ptxas and find_ptxas() is not None
    for entry in outcome.found:
        rule, severity = entry["rule"], Severity(entry["severity"])
        if rule != NOT_CHECKED or shows_omission(severity, wants_ptxas, has_ptxas):
            path, text, span = place(entry)
            related = [(place(each).location, each["message"]) for each in entry["related"]]
            found = Diagnostic(rule, entry["message"], span, severity)
            yield path, convert.diagnostic(text, found, None, related=related)


def _span(entry: JsonDiagnostic, text: Text) -> Span:
    start = entry["line"], entry["column"]
    end = (entry["end_line"], entry["end_column"]) if "end_line" in entry else start
    return Span(*(text.lines.offset(line - 1, column - 1) for line, column in (start, end)))


def _notice(
    message: str, severity: types.DiagnosticSeverity = types.DiagnosticSeverity.Error
) -> types.Diagnostic:
    top = types.Position(0, 0)
    return types.Diagnostic(types.Range(top, top), message, severity, source=convert.SOURCE)
