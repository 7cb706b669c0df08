"""What we tell users about their sources."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from ptxbuild.core.base.edits import Edit, Span

WHOLE_FILE = Span(0, 0)


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    HINT = "hint"


class Fix(NamedTuple):
    title: str
    edits: tuple[Edit, ...]
    keeps_meaning: bool = False


class Diagnostic(NamedTuple):
    """One problem at one place. Offsets count in the text that `source.decode` gives."""

    rule: str
    message: str
    span: Span = WHOLE_FILE
    severity: Severity = Severity.ERROR
    fixes: tuple[Fix, ...] = ()
    path: str = ""  # Set when the fault lies in another file, such as a linked library.
    is_lasting: bool = True  # False if trying again may do better, so that nothing keeps it.

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Diagnostic":
        rule, message, span, severity, stored_fixes, *rest = fields
        fixes = tuple(
            Fix(title, tuple(Edit(*edit) for edit in edits), keeps_meaning)
            for title, edits, keeps_meaning in stored_fixes
        )
        return cls(rule, message, Span(*span), Severity(severity), fixes, *rest)


class Place(NamedTuple):
    """Where a diagnostic points."""

    span: Span = WHOLE_FILE
    path: str = ""


class Spot(NamedTuple):
    """A part of an artifact, which a source map can turn into a place."""

    line: int | None = None  # From 0.
    names: Sequence[str] = ()  # Words that may be symbols, the likeliest first.


class SourceError(Exception):
    """Errors that end the work on one file."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics


class NotForGpuError(SourceError):
    """The source is for a CPU, and nothing in it suggests otherwise."""


def interrupted(reason: object, span: Span = WHOLE_FILE) -> Diagnostic:
    """The error for a tool that met a limit or was killed, and so said nothing about its input."""
    return Diagnostic("limit-exceeded", str(reason), span, is_lasting=False)


def refuse_nul_bytes(text: str) -> None:
    if (nul := text.find("\0")) >= 0:
        message = "this file has NUL bytes, as UTF-16 and binary files do; save it as UTF-8"
        raise SourceError(Diagnostic("syntax-error", message, Span(nul, nul + 1)))


def in_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """The diagnostics by place, and each once, though several architectures may have found it."""
    distinct = {(each.path, each.span, each.rule, each.message): each for each in diagnostics}
    return [distinct[key] for key in sorted(distinct)]
