"""Inlay hints: the code that each line becomes, at its end."""

from collections.abc import Iterable
from typing import Any

from lsprotocol import types

from ptxbuild.core.artifacts.artifact import FunctionCode
from ptxbuild.core.artifacts.formats import AssemblyFormat, format_of, without_tabs
from ptxbuild.core.base.edits import Span
from ptxbuild.core.editing.buffer import line_end, line_start
from ptxbuild.core.editing.markdown import code_block
from ptxbuild.core.editing.summaries import summary
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.feature import document_feature
from ptxbuild.lsp.markup import HOVER, takes_markdown
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.text import Text
from ptxbuild.lsp.transport import Json

_LABEL_LENGTH = 48


@document_feature(types.TEXT_DOCUMENT_INLAY_HINT)
async def inlay_hints(server: Server, document: Document, params: types.InlayHintParams) -> Json:
    async def hints(analysis: Analysis) -> list[Any]:
        text = analysis.text
        start, end = text.span(params.range)
        span = Span(line_start(text.source, start), end)
        functions = (await analysis.listing(span, document.chosen)).shown
        if (target := analysis.products.target) is None:
            return []
        form, as_markdown = format_of(target), takes_markdown(server, HOVER)
        return await server.engine.in_thread(
            lambda: _hints(text, functions, span, form, as_markdown)
        )

    return Json((server.preferences.inlay_hints and await document.latest(hints)) or [])


def _hints(
    text: Text,
    functions: Iterable[FunctionCode],
    span: Span,
    form: AssemblyFormat,
    as_markdown: bool,
) -> list[Any]:
    """The hints as plain JSON, since some editors ask for those of a whole file at once."""

    def tooltip(code: str) -> object:
        if not as_markdown:
            return code
        return {"kind": "markdown", "value": code_block(code, form.markdown_language)}

    by_line_end: dict[int, list[str]] = {}
    for function in functions:
        for offset, lines in function.within(span):
            by_line_end.setdefault(line_end(text.source, offset), []).extend(lines)
    return [
        {
            "position": dict(zip(("line", "character"), text.place(offset), strict=True)),
            "label": summary(lines, form, _LABEL_LENGTH),
            "tooltip": tooltip(without_tabs(lines)),
            "paddingLeft": True,
        }
        for offset, lines in by_line_end.items()
    ]
