"""Inlay hints: the code that each line becomes, at its end."""

import re
from collections.abc import Iterable
from typing import Any

from lsprotocol import types

from ptxbuild.core.artifacts.artifact import FunctionCode
from ptxbuild.core.artifacts.formats import format_of, is_instruction, without_tabs
from ptxbuild.core.base.edits import Span
from ptxbuild.core.editing.buffer import line_end, line_start
from ptxbuild.core.editing.markdown import code_block, shortened
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.feature import document_feature
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.text import Text
from ptxbuild.lsp.transport import Json

_LABEL_LENGTH = 48
_GUARD = re.compile(r"^\s*@\S+\s+(?=\S)")


@document_feature(types.TEXT_DOCUMENT_INLAY_HINT)
async def inlay_hints(server: Server, document: Document, params: types.InlayHintParams) -> Json:
    async def hints(analysis: Analysis) -> list[Any]:
        text = analysis.text
        start, end = text.span(params.range)
        span = Span(line_start(text.source, start), end)
        functions = (await analysis.listing(span, document.chosen)).shown
        if (target := analysis.products.target) is None:
            return []
        language = format_of(target).markdown_language
        return await server.engine.in_thread(lambda: _hints(text, functions, span, language))

    return Json((server.preferences.inlay_hints and await document.latest(hints)) or [])


def _hints(text: Text, functions: Iterable[FunctionCode], span: Span, language: str) -> list[Any]:
    """The hints as plain JSON, since some editors ask for those of a whole file at once."""
    by_line_end: dict[int, list[str]] = {}
    for function in functions:
        for offset, lines in function.within(span):
            by_line_end.setdefault(line_end(text.source, offset), []).extend(lines)
    return [
        {
            "position": dict(zip(("line", "character"), text.place(offset), strict=True)),
            "label": _label(lines),
            "tooltip": {"kind": "markdown", "value": code_block(without_tabs(lines), language)},
            "paddingLeft": True,
        }
        for offset, lines in by_line_end.items()
    ]


def _label(lines: list[str]) -> str:
    """A hint's text: one instruction in full, the opcodes of several, or the first and the last."""
    instructions = list(filter(is_instruction, lines)) or lines
    if len(instructions) == 1:
        return shortened(without_tabs(instructions).partition(";")[0].rstrip(), _LABEL_LENGTH)
    opcodes = [_GUARD.sub("", line).split()[0].rstrip(";") for line in instructions]
    if len(listed := "; ".join(opcodes)) <= _LABEL_LENGTH:
        return listed
    first, last = (shortened(each, _LABEL_LENGTH // 2) for each in (opcodes[0], opcodes[-1]))
    return f"{first} … {last} ({len(opcodes)})" if len(opcodes) > 2 else f"{first}; {last}"
