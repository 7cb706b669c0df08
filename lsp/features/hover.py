"""Hover: the reference's page for what is under the cursor, and the code that it became."""

from lsprotocol import types

from ptxbuild.lsp import convert
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.feature import document_feature
from ptxbuild.lsp.server import Server


@document_feature(types.TEXT_DOCUMENT_HOVER)
async def hover(
    _server: Server, document: Document, params: types.HoverParams
) -> types.Hover | None:
    _, text, reading = document.snapshot
    products = await document.briefly(_compile)
    if document.analysis and not document.analysis.is_served:
        return None  # Its `asm` is for another processor.
    found = reading.hover(text.offset(params.position), products)
    return found and types.Hover(convert.markdown(found.markdown), text.range(found.span))


async def _compile(analysis: Analysis) -> None:
    await analysis.code(analysis.text.whole)
    await analysis.preview(None)  # It has the declarations of globals.
