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


class Related(NamedTuple):
    """Another place that has a part in a problem, such as the second access of a race."""

    message: str
    span: Span
    path: str = ""  # Empty for the source itself, wherever the diagnostic lies.


class Diagnostic(NamedTuple):
    """One problem at one place. Offsets count in the text that `source.decode` gives."""

    rule: str
    message: str
    span: Span = WHOLE_FILE
    severity: Severity = Severity.ERROR
    fixes: tuple[Fix, ...] = ()
    path: str = ""  # Set when the fault lies in another file, such as a linked library.
    is_lasting: bool = True  # False if trying again may do better, so that nothing keeps it.
    related: tuple[Related, ...] = ()
    is_once_per_place: bool = False  # Others of its rule in this place would only say it again.
    cost: float = 0  # Of those, the costliest is kept.

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Diagnostic":
        rule, message, span, severity, stored_fixes, path, is_lasting, others, *merging = fields
        fixes = tuple(
            Fix(title, tuple(Edit(*edit) for edit in edits), keeps_meaning)
            for title, edits, keeps_meaning in stored_fixes
        )
        related = tuple(Related(note, Span(*where), file) for note, where, file in others)
        level = Severity(severity)
        return cls(rule, message, Span(*span), level, fixes, path, is_lasting, related, *merging)


class Place(NamedTuple):
    """Where a diagnostic points."""

    span: Span = WHOLE_FILE
    path: str = ""


class Spot(NamedTuple):
    """A part of an artifact, which a source map can turn into a place."""

    line: int | None = None  # From 0.
    names: Sequence[str] = ()  # Words that may be symbols, the likeliest first.
    # The line of an access, if the spot stands for where that one's pointer comes from. A map that
    # can follow the pointer in the source prefers that to `line`.
    pointer_of: int | None = None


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
    distinct: dict[tuple[str, Span, str, str], Diagnostic] = {}
    for each in diagnostics:
        if each.is_once_per_place:
            key = each.path, each.span, each.rule, ""
            if key not in distinct or each.cost > distinct[key].cost:
                distinct[key] = each
        else:
            distinct[each.path, each.span, each.rule, each.message] = each
    return [distinct[key] for key in sorted(distinct)]
