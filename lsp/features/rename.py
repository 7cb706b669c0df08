"""Renaming, in every file that is linked to the same function or variable."""

from lsprotocol import types

from ptxbuild.core.editing.answers import RenameError
from ptxbuild.lsp import convert
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.feature import document_feature
from ptxbuild.lsp.features.navigation import places
from ptxbuild.lsp.files import Files
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.transport import Json, Refusal


@document_feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
async def prepare_rename(
    _server: Server, document: Document, params: types.PrepareRenameParams
) -> types.Range | None:
    _, text, reading = document.snapshot
    span = reading.renameable_at(text.offset(params.position))
    return span and text.range(span)


@document_feature(types.TEXT_DOCUMENT_RENAME)
async def rename(server: Server, document: Document, params: types.RenameParams) -> Json | Refusal:
    snapshot, files = document.snapshot, Files(server)
    try:
        return await server.large_answer(
            lambda: convert.workspace_edit(
                (file.uri, file.text, file.reading.rename(offset, params.new_name))
                for file, offset in places(files, document, snapshot, params.position)
            )
        )
    except RenameError as error:
        return Refusal(str(error))
