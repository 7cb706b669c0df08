"""Diagnostics as people read them: the place, the cause, and the source line."""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple, TextIO

from ptxbuild.buildtool.terminal import printable, shown_path, styled
from ptxbuild.core.base import source
from ptxbuild.core.base.diagnostics import WHOLE_FILE, Diagnostic, Severity

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.HINT: "cyan"}
_CONTEXT_BEFORE, _LINE_WIDTH = 60, 160


class Located(NamedTuple):
    """Lines and columns count from 1."""

    diagnostic: Diagnostic
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    source_line: str


def locate(path: str, data: bytes, diagnostics: Iterable[Diagnostic]) -> Iterator[Located]:
    files = {"": source.Lines(source.decode(data))}
    for diagnostic in diagnostics:
        if diagnostic.path not in files:
            files[diagnostic.path] = source.Lines("")
            with suppress(OSError):
                files[diagnostic.path] = source.Lines(
                    source.decode(source.read_bytes(diagnostic.path))
                )
        lines = files[diagnostic.path]
        (line, column), (end_line, end_column) = map(lines.position, diagnostic.span)
        shown = "" if diagnostic.span == WHOLE_FILE or "\0" in lines[line] else lines[line]
        where = shown_path(diagnostic.path or path)
        yield Located(diagnostic, where, line + 1, column + 1, end_line + 1, end_column + 1, shown)


def headline(located: Located, stream: TextIO) -> str:
    """In the form that editors know from C compilers."""
    diagnostic = located.diagnostic
    place = styled(f"{located.path}:{located.line}:{located.column}", "bold", stream)
    severity = styled(diagnostic.severity, _COLOURS[diagnostic.severity], stream)
    rule = styled(f"[{diagnostic.rule}]", "dim", stream)
    return f"{place}: {severity}: {printable(diagnostic.message)} {rule}\n"


def annotated(located: Located, stream: TextIO) -> str:
    lines = [headline(located, stream)]
    gutter = f"{located.line:>5} | "
    margin = " " * (len(gutter) - 2)
    if located.source_line:
        before, marked, after = _excerpt(located)
        carets = styled("^" * max(_width(marked), 1), _COLOURS[located.diagnostic.severity], stream)
        lines += f"{gutter}{before}{marked}{after}\n", f"{margin}| {' ' * _width(before)}{carets}\n"
    lines += (f"{margin}= fix: {printable(fix.title)}\n" for fix in located.diagnostic.fixes)
    return "".join(lines)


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
