"""Hover: the reference's page for what is under the cursor, and the code that it became."""

from lsprotocol import types

from ptxbuild.core.editing.answers import Need
from ptxbuild.core.editing.markdown import sections
from ptxbuild.core.targets.target import Vendor
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.feature import document_feature
from ptxbuild.lsp.markup import HOVER, markup
from ptxbuild.lsp.server import Server


@document_feature(types.TEXT_DOCUMENT_HOVER)
async def hover(
    server: Server, document: Document, params: types.HoverParams
) -> types.Hover | None:
    _, text, reading = document.snapshot
    offset, accesses = text.offset(params.position), ""
    access, needs = reading.access_at(offset), reading.hover_needs(offset)

    async def compile_and_describe(analysis: Analysis) -> None:
        nonlocal accesses
        await analysis.targets()
        if Need.CODE in needs:
            await analysis.code(analysis.text.whole)
        if Need.ARTIFACT in needs:
            await analysis.preview(None)
        if access:
            ptx, lines = await _code_of(analysis, params.position.line)
            accesses = await server.engine.in_thread(lambda: _describe(ptx, lines))

    products = await document.briefly(compile_and_describe)
    if document.analysis and not document.analysis.version.is_served:
        return None  # Its `asm` is for another processor.
    found = reading.hover(offset, products)
    markdown, span = (
        sections(found.markdown if found else "", accesses),
        found.span if found else access,
    )
    if not markdown or not span:
        return None
    return types.Hover(markup(server, HOVER, markdown), text.range(span))


async def _code_of(analysis: Analysis, line: int) -> tuple[str, set[int]]:
    """The PTX, and those of its lines that a line of the source became."""
    if not analysis.language.is_built:
        return analysis.text.source, {line}
    preview = await analysis.preview(None)
    if preview is None or preview.artifact.target.vendor is not Vendor.NVIDIA:
        return "", set()
    return preview.artifact.text, {n for n, own in enumerate(preview.lines) if own == line}


def _describe(ptx: str, lines: set[int]) -> str:
    from ptxbuild.core.editing.accesses import describe_accesses  # It loads NumPy.

    return describe_accesses(ptx, lines)
