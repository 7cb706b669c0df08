"""Hover."""

from lsprotocol import types

from ptxbuild.core.editing.answers import Products
from ptxbuild.lsp import convert
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.feature import document_feature
from ptxbuild.lsp.server import Server


@document_feature(types.TEXT_DOCUMENT_HOVER)
async def hover(
    _server: Server, document: Document, params: types.HoverParams
) -> types.Hover | None:
    (_, text, reading), analysis = document.snapshot, document.analysis
    if analysis:
        await document.briefly(lambda: _compile(analysis))
    products = analysis.products if analysis else Products()
    found = reading.hover(text.offset(params.position), products)
    return found and types.Hover(convert.markdown(found.markdown), text.range(found.span))


async def _compile(analysis: Analysis) -> None:
    await analysis.code(analysis.text.whole)
    await analysis.preview(None)  # It has the declarations of globals.
