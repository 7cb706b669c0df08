"""Keeps each document's text in step with the editor's, and starts the work on each version."""

from functools import reduce

from lsprotocol import types

from ptxbuild.core.registry import Language, language_in_editor
from ptxbuild.lsp import convert
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.environment import Environment
from ptxbuild.lsp.feature import document_feature, feature
from ptxbuild.lsp.features import diagnostics
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.text import Text


@feature(types.TEXT_DOCUMENT_DID_OPEN)
async def did_open(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    if earlier := server.documents.get(item.uri):
        earlier.stop()
    language = language_in_editor(item.uri.partition("?")[0], item.language_id)
    text = Text.of(item.text, server.encoding)
    path = server.path_for(item.uri)
    document = Document(item.uri, path, language, text, item.version, server.engine)
    server.documents[item.uri] = document
    # Generated code in no file is a side view, whose faults are shown in its source.
    if language and (language.is_built or convert.path_of(item.uri)):
        analyse(server, document, language, server.environment_of(path))


@document_feature(types.TEXT_DOCUMENT_DID_CHANGE)
async def did_change(
    server: Server, document: Document, params: types.DidChangeTextDocumentParams
) -> None:
    text = reduce(Text.changed, params.content_changes, document.snapshot.text)
    document.change(text, params.text_document.version)
    if document.analysis:
        environment = document.analysis.environment
        if environment.may_have_changed:
            environment = server.environment_of(document.path)
        analyse(server, document, document.analysis.language, environment)


@document_feature(types.TEXT_DOCUMENT_DID_CLOSE)
async def did_close(server: Server, document: Document, _params: object) -> None:
    del server.documents[document.uri]
    if document.analysis:
        document.stop()
        diagnostics.withdraw(server, document)


def analyse(
    server: Server, document: Document, language: Language, environment: Environment
) -> None:
    analysis = document.analyse(language, environment)
    server.in_background(diagnostics.report(server, document, analysis))
