"""Diagnostics as people read them: the place, the cause, and the source line."""

import sys
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple, TextIO

from ptxbuild.buildtool.terminal import printable, shown_path, styled, write
from ptxbuild.core.base.diagnostics import WHOLE_FILE, Diagnostic, Severity
from ptxbuild.core.base.source import Lines, saved_text
from ptxbuild.core.config.inputs import Source

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.HINT: "cyan"}
_CONTEXT_BEFORE, _LINE_WIDTH = 60, 160


class Located(NamedTuple):
    """A diagnostic with its place as people count it. Lines and columns count from 1."""

    diagnostic: Diagnostic
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    source_line: str
    related: tuple["Located", ...] = ()  # Each has a diagnostic with that place's message.


def distinct(found: Iterable[Located]) -> list[Located]:
    """Each once, though every user of a library or header reports it. Of hints, the costliest."""
    kept: dict[object, Located] = {}
    for each in found:
        key = (each.path, each.line, each.diagnostic.rule) if each.diagnostic.cost else each
        if key not in kept or each.diagnostic.cost > kept[key].diagnostic.cost:
            kept[key] = each
    return list(kept.values())


def locate(source: Source, diagnostics: Iterable[Diagnostic]) -> Iterator[Located]:
    lines_of = cache(lambda path: Lines(saved_text(path) if path else source.text))

    def located(diagnostic: Diagnostic) -> Located:
        lines = lines_of(diagnostic.path)
        (line, column), (end_line, end_column) = map(lines.position, diagnostic.span)
        shown = "" if diagnostic.span == WHOLE_FILE or "\0" in lines[line] else lines[line]
        where = shown_path(diagnostic.path or source.path)
        related = tuple(
            located(Diagnostic(diagnostic.rule, message, span, path=path))
            for message, span, path in diagnostic.related
        )
        position = line + 1, column + 1, end_line + 1, end_column + 1
        return Located(diagnostic, where, *position, shown, related)

    return map(located, diagnostics)


def print_diagnostics(source: Source, diagnostics: Iterable[Diagnostic]) -> None:
    """Shows them on standard error, each with its line."""
    found = locate(source, diagnostics)
    write("".join(annotated(each, sys.stderr) for each in found), sys.stderr)


def headline(located: Located, stream: TextIO) -> str:
    """A diagnostic in one line, in the form that editors know from C compilers."""
    diagnostic = located.diagnostic
    place = styled(f"{located.path}:{located.line}:{located.column}", "bold", stream)
    severity = styled(diagnostic.severity, _COLOURS[diagnostic.severity], stream)
    rule = styled(f"[{diagnostic.rule}]", "dim", stream)
    return f"{place}: {severity}: {printable(diagnostic.message)} {rule}\n"


def annotated(located: Located, stream: TextIO) -> str:
    colour = _COLOURS[located.diagnostic.severity]
    lines = [headline(located, stream), *_quoted(located, "^", colour, stream)]
    for other in located.related:
        place = styled(f"{other.path}:{other.line}:{other.column}", "bold", stream)
        lines.append(f"{place}: note: {printable(other.diagnostic.message)}\n")
        lines += _quoted(other, "-", "cyan", stream)
    margin = _margin(located)
    lines += (f"{margin}= fix: {printable(fix.title)}\n" for fix in located.diagnostic.fixes)
    return "".join(lines)


def _quoted(located: Located, mark: str, colour: str, stream: TextIO) -> Iterator[str]:
    """The source line, and one that underlines the place."""
    if located.source_line:
        before, marked, after = _excerpt(located)
        underline = styled(mark * max(_width(marked), 1), colour, stream)
        yield f"{located.line:>5} | {before}{marked}{after}\n"
        yield f"{_margin(located)}| {' ' * _width(before)}{underline}\n"


def _margin(located: Located) -> str:
    return " " * len(f"{located.line:>5} ")


def _excerpt(located: Located) -> list[str]:
    """The source line before, in and after the marked part, cut to a readable length."""
    text = located.source_line
    start = located.column - 1
    end = located.end_column - 1 if located.end_line == located.line else len(text)
    left = 0 if len(text) <= _LINE_WIDTH else max(start - _CONTEXT_BEFORE, 0)
    right = left + _LINE_WIDTH
    parts = (
        ("..." if left else "") + text[left:start],
        text[start : min(end, right)],
        text[end:right] + ("..." if right < len(text) else ""),
    )
    return [printable(part.replace("\t", "    ")) for part in parts]


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return len(text) + wide - sum(unicodedata.combining(each) > 0 for each in text)
