"""The functions that share a line, as a template's do, and which of them the hints show."""

from collections import Counter
from collections.abc import Collection

from ptxbuild.core.artifacts.artifact import FunctionCode
from ptxbuild.core.artifacts.names import display_names
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.text import Text
from ptxbuild.lsp.transport import Json

_NAME_WIDTH = 60


def lens_names(functions: Collection[FunctionCode], text: Text) -> dict[str, str]:
    """By symbol, a name for each function that its line does not identify."""
    shared = {each.symbol for each in _sharing_a_line(functions, text)}
    unclear = [
        each.symbol
        for each in functions
        if each.symbol in shared or each.symbol not in text.source[slice(*each.name_span)]
    ]
    return display_names(unclear, _NAME_WIDTH)


async def listed(server: Server, document: Document, _arguments: list[object]) -> Json:
    async def instantiations(analysis: Analysis) -> list[dict[str, object]]:
        text = analysis.text
        listing = await analysis.listing(text.whole, document.chosen)
        functions, shown = listing.functions, listing.shown_symbols
        names = await server.engine.in_thread(lambda: lens_names(functions, text))
        return [
            {
                "symbol": each.symbol,
                "name": names[each.symbol],
                "line": _line(each, text),
                "shown": each.symbol in shown,
            }
            for each in sorted(_sharing_a_line(functions, text), key=lambda f: _line(f, text))
        ]

    if not (document.language and document.language.has_templates):
        return Json([])
    return Json(await document.latest(instantiations) or [])


async def show(server: Server, document: Document, arguments: list[object]) -> None:
    if arguments and isinstance(symbol := arguments[0], str):
        document.chosen = tuple(dict.fromkeys([symbol, *document.chosen]))
        server.refresh_code()


def _sharing_a_line(functions: Collection[FunctionCode], text: Text) -> list[FunctionCode]:
    counts = Counter(_line(each, text) for each in functions)
    return [each for each in functions if counts[_line(each, text)] > 1]


def _line(function: FunctionCode, text: Text) -> int:
    return text.lines.position(function.name_span.start)[0]
