"""Diagnostics for a client that asks for them, of an open document or of a file on disk."""

from lsprotocol import types

from ptxbuild.core.base import source
from ptxbuild.core.registry import includers_of, language_in_editor
from ptxbuild.lsp import convert
from ptxbuild.lsp.feature import feature
from ptxbuild.lsp.features import diagnostics, sync
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.transport import Refusal


def offer(server: Server) -> None:
    """Registers the request for diagnostics, if the client pulls. Any other would be told twice."""
    if server.is_pulled:
        options = types.DiagnosticOptions(False, workspace_diagnostics=False)
        feature(types.TEXT_DOCUMENT_DIAGNOSTIC, options)(_report).register(server)


async def _report(
    server: Server, params: types.DocumentDiagnosticParams
) -> types.RelatedFullDocumentDiagnosticReport | Refusal:
    uri = params.text_document.uri
    document = server.documents.get(uri)
    try:
        items = await (diagnostics.pulled(server, document) if document else _on_disk(server, uri))
    except OSError as error:
        return Refusal(f"cannot read `{error.filename}`: {error.strerror}")
    return types.RelatedFullDocumentDiagnosticReport(items)


async def _on_disk(server: Server, uri: str) -> list[types.Diagnostic]:
    path = convert.path_of(uri)
    if path is None or not (language_in_editor(path) or includers_of(path)):
        return []
    try:
        text = source.read_bytes(path).decode("utf-8-sig", "replace")
    except FileNotFoundError:  # Clients ask about a deleted file, to clear its problems.
        return []
    document = sync.new_document(server, types.TextDocumentItem(uri, "", 0, text))
    try:
        return await diagnostics.pulled(server, document)
    finally:
        document.stop()
