"""Views and their differences as a terminal shows them."""

from collections.abc import Iterator, Sequence
from typing import TextIO

from ptxbuild.buildtool.terminal import printable, styled
from ptxbuild.core.artifacts.names import NAME_WIDTH, display_names
from ptxbuild.core.artifacts.views.differences import Hunk, Sign
from ptxbuild.core.artifacts.views.view import View, ViewKind
from ptxbuild.core.base.source import Lines

_LONGEST_QUOTE = 160
_STYLES = {Sign.REMOVED: "red", Sign.ADDED: "green"}


def view_text(view: View, source: Lines, is_generated: bool, stream: TextIO) -> str:
    """The view, with a comment that quotes the source wherever another line's code starts.

    A graph has its own quotes, and code that is not generated would only be repeated.
    """
    needs_quotes = is_generated if view.kind is ViewKind.PTX else view.kind is not ViewKind.CFG
    rows, quoted = [], None
    for text, number in view.lines:
        if needs_quotes and number is not None and number != quoted:
            rows.append(styled(f"{view.comment} {_quote(source, number)}", "cyan", stream))
            quoted = number
        rows.append(printable(text.expandtabs()))
    return "".join(f"{row}\n" for row in rows)


def difference_text(
    hunks: Sequence[Hunk], titles: tuple[str, str], source: Lines | None, stream: TextIO | None
) -> str:
    """A unified diff. Each hunk is headed by its function, and the later side's line of source."""

    def shown(text: str, style: str | None) -> str:
        return styled(text, style, stream) if style and stream else printable(text)

    names = display_names(filter(None, (each.function for each in hunks)), NAME_WIDTH)
    rows = [shown(f"--- {titles[0]}", "bold"), shown(f"+++ {titles[1]}", "bold")]
    for hunk in hunks:
        rows.append(shown(" ".join(_heading(hunk, names.get(hunk.function or ""), source)), "cyan"))
        for sign, line in hunk.rows:
            rows.append(shown(sign + line.text.expandtabs(), _STYLES.get(sign)))
    return "".join(f"{row}\n" for row in rows)


def _heading(hunk: Hunk, name: str | None, source: Lines | None) -> Iterator[str]:
    before = sum(row.sign is not Sign.ADDED for row in hunk.rows)
    after = sum(row.sign is not Sign.REMOVED for row in hunk.rows)
    starts = hunk.before_start + bool(before), hunk.after_start + bool(after)
    yield f"@@ -{starts[0]},{before} +{starts[1]},{after} @@"
    yield from filter(None, [name])
    added = (row.line.source for row in hunk.rows if row.sign is Sign.ADDED)
    if source and (number := next((each for each in added if each is not None), None)) is not None:
        yield f"at {_quote(source, number)}"


def _quote(source: Lines, number: int) -> str:
    text = source[number].strip().expandtabs(1)
    return f"{number + 1} | {text[:_LONGEST_QUOTE]}{'...' if text[_LONGEST_QUOTE:] else ''}"
