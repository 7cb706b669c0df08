"""A code lens on each function, with its size and resources. It opens the side view."""

from weakref import WeakKeyDictionary

from lsprotocol import types

from ptxbuild.core.artifacts.artifact import FunctionCode, size_of
from ptxbuild.core.artifacts.formats import format_of
from ptxbuild.core.targets.usage import Usage
from ptxbuild.lsp.analysis import Analysis, Lane
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.feature import document_feature
from ptxbuild.lsp.features.instantiations import lens_names
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.transport import Json

SHOW_PTX = "ptxbuild.showPtx"  # The editor's command, which takes a URI, a line and a symbol.

_usage_shown: WeakKeyDictionary[Document, dict[str, Usage]] = WeakKeyDictionary()


def refresh_if_lacking(server: Server, document: Document, analysis: Analysis) -> None:
    """Has the editor ask again for lenses that it got before ptxas gave their figures."""
    if analysis.usage != _usage_shown.get(document, analysis.usage):
        server.ask_to_refresh("code_lens", types.WORKSPACE_CODE_LENS_REFRESH)


@document_feature(types.TEXT_DOCUMENT_CODE_LENS)
async def code_lenses(server: Server, document: Document, _params: object) -> Json | list[object]:
    async def lenses(analysis: Analysis) -> Json:
        functions = await analysis.code(analysis.text.whole, Lane.BACKGROUND)
        await document.briefly(Analysis.first_diagnostics)
        usage = _usage_shown[document] = analysis.usage
        if (target := analysis.products.target) is None:
            return Json([])
        names = await server.engine.in_thread(lambda: lens_names(functions.values(), analysis.text))

        def lens(function: FunctionCode) -> types.CodeLens:
            place, used = analysis.text.range(function.name_span), usage.get(function.symbol)
            resources = f" ({used.summary})" if used else ""
            size = f"{size_of(function)} for {target.arch}"
            title = f"{size}{resources}: show {format_of(target).title}"
            if name := names.get(function.symbol):
                title = f"{name} · {title}"
            arguments = [document.uri, place.start.line, function.symbol]
            return types.CodeLens(place, types.Command(title, SHOW_PTX, arguments=arguments))

        return await server.large_answer(lambda: list(map(lens, functions.values())))

    return await document.latest(lenses) or []
