"""Formatting, of a whole text or of some lines. The layout is LLVM's, so it takes no options."""

from lsprotocol import types

from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.base.edits import Span
from ptxbuild.core.editing.buffer import line_end, line_start
from ptxbuild.core.registry import IR
from ptxbuild.lsp.documents import Document, Snapshot
from ptxbuild.lsp.feature import document_feature
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.transport import Json


def offer(server: Server, is_initialized: bool) -> None:
    """Offers it for IR alone where a client allows that, lest we displace a formatter of C++.

    Such a client is told once it is initialized, and any other in the answer to `initialize`.
    """
    only_ir = {"documentSelector": [{"language": each} for each in IR.editor_ids]}
    for method, capability, handler in (
        (types.TEXT_DOCUMENT_FORMATTING, "formatting", _format_document),
        (types.TEXT_DOCUMENT_RANGE_FORMATTING, "range_formatting", _format_range),
    ):
        is_dynamic = bool(server.supports(f"text_document.{capability}.dynamic_registration"))
        if is_dynamic == is_initialized:
            document_feature(method)(handler).register(server)
        if is_dynamic and is_initialized:
            registration = types.Registration(method, method, only_ir)
            server.client_register_capability(types.RegistrationParams([registration]))


async def _format_document(
    server: Server, document: Document, _params: types.DocumentFormattingParams
) -> Json:
    snapshot = document.snapshot
    return await server.large_answer(lambda: _edits(snapshot, snapshot.text.whole))


async def _format_range(
    server: Server, document: Document, params: types.DocumentRangeFormattingParams
) -> Json:
    snapshot = document.snapshot
    source, (start, end) = snapshot.text.source, snapshot.text.span(params.range)
    lines = Span(line_start(source, start), line_end(source, max(end - 1, start)))
    return await server.large_answer(lambda: _edits(snapshot, lines))


def _edits(snapshot: Snapshot, within: Span) -> list[types.TextEdit]:
    try:
        edits = snapshot.reading.formatting()
    except SourceError:
        return []  # A diagnostic shows the fault, and a message on each save would only annoy.
    inside = (each for each in edits if within.start <= each.start and each.end <= within.end)
    converted = map(snapshot.text.edit, inside)
    # An edit of the blank that stands for a byte-order mark comes out empty.
    return [each for each in converted if each.new_text or each.range.start != each.range.end]
