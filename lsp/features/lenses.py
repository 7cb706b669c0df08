"""A code lens on each function, with its size and resources. It opens the side view."""

from weakref import WeakKeyDictionary

from lsprotocol import types

from ptxbuild.core.artifacts.artifact import FunctionCode, size_of
from ptxbuild.core.artifacts.formats import format_of
from ptxbuild.core.base.edits import Span
from ptxbuild.core.editing.buffer import line_end
from ptxbuild.core.targets.usage import Usage
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.feature import document_feature
from ptxbuild.lsp.features.instantiations import lens_names
from ptxbuild.lsp.jobs import Lane
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.transport import Json

SHOW_PTX = "ptxbuild.showPtx"  # The editor's command, which takes a URI, a line and a symbol.

_usage_shown: WeakKeyDictionary[Document, dict[str, Usage]] = WeakKeyDictionary()


def refresh_if_lacking(server: Server, document: Document, analysis: Analysis) -> None:
    """Has the editor ask again for lenses that it got before ptxas gave their figures."""
    if analysis.findings.usage != _usage_shown.get(document, analysis.findings.usage):
        server.ask_to_refresh("code_lens", types.WORKSPACE_CODE_LENS_REFRESH)


@document_feature(types.TEXT_DOCUMENT_CODE_LENS)
async def code_lenses(server: Server, document: Document, _params: object) -> Json | list[object]:
    async def lenses(analysis: Analysis) -> Json:
        text = analysis.text
        listing = await analysis.listing(text.whole, document.chosen, Lane.BACKGROUND)
        functions, shown = listing.functions, listing.shown_symbols
        await document.briefly(lambda each: each.findings.first())
        usage = _usage_shown[document] = analysis.findings.usage
        if (target := analysis.products.target) is None:
            return Json([])
        names = await server.engine.in_thread(lambda: lens_names(functions, text))

        def full_title(function: FunctionCode) -> str:
            used, name = usage.get(function.symbol), names.get(function.symbol)
            resources = f" ({used.summary})" if used else ""
            size = f"{size_of(function)} for {target.arch}"
            title = f"{size}{resources}: show {format_of(target).title}"
            return f"{name} · {title}" if name else title

        def lens(function: FunctionCode) -> types.CodeLens:
            if function.symbol in shown:
                place, title = text.range(function.name_span), full_title(function)
            else:  # Editors order a line's lenses by their columns.
                end = line_end(text.source, function.name_span.start)
                place, title = text.range(Span(end, end)), names[function.symbol]
            arguments = [document.uri, place.start.line, function.symbol]
            return types.CodeLens(place, types.Command(title, SHOW_PTX, arguments=arguments))

        shown_first = sorted(functions, key=lambda each: each.symbol not in shown)
        return await server.large_answer(lambda: list(map(lens, shown_first)))

    return await document.latest(lenses) or []
