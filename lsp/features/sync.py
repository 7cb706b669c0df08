"""Keeps each document's text in step with the editor's, and starts the work on each version."""

import os
from functools import reduce

from lsprotocol import types

from ptxbuild.core.config.inputs import TextFile
from ptxbuild.core.cpp.includes import is_saved
from ptxbuild.core.cpp.lexing import mentioned_headers
from ptxbuild.core.editing.routes import Alone, Folders, Route
from ptxbuild.core.registry import CUDA, includers_of, language_in_editor
from ptxbuild.lsp import convert
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.environment import Environment
from ptxbuild.lsp.feature import document_feature, feature
from ptxbuild.lsp.features import diagnostics
from ptxbuild.lsp.features.closed_files import closed_files
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.surroundings import Inclusion, Surroundings
from ptxbuild.lsp.text import Text

_SIDE_VIEW = "ptxbuild-preview:"


@feature(types.TEXT_DOCUMENT_DID_OPEN)
async def did_open(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    if earlier := server.documents.get(item.uri):
        earlier.stop()
    server.documents[item.uri] = document = new_document(server, item)
    if document.analysis:
        server.in_background(diagnostics.report(server, document, document.analysis))
    _note_coming_or_going(server, document)


def new_document(server: Server, item: types.TextDocumentItem) -> Document:
    """A document, with an analysis if it is one to compile."""
    text, path = Text.of(item.text, server.encoding), server.path_for(item.uri)
    own = language_in_editor(item.uri.partition("?")[0], item.language_id)
    language = own or next(iter(includers_of(path)), None)
    document = Document(
        item.uri, path, language, text, item.version, server.engine, item.language_id
    )
    if item.uri.startswith(_SIDE_VIEW):  # Its faults are shown in its source.
        return document
    # Only CUDA is compiled through an includer. Other headers just lend their text to sources.
    is_only_read = language is not CUDA and _is_shared(document) and includers_of(path)
    if language and (language.is_built or convert.path_of(item.uri)) and not is_only_read:
        if_shared = Inclusion.POSSIBLE if own else Inclusion.REQUIRED
        inclusion = if_shared if _is_shared(document) else Inclusion.NEVER
        around = _as_of_now(server, document, Surroundings(inclusion=inclusion))
        document.analyse(language, server.environment_of(path), around)
    return document


@document_feature(types.TEXT_DOCUMENT_DID_CHANGE)
async def did_change(
    server: Server, document: Document, params: types.DidChangeTextDocumentParams
) -> None:
    before = document.snapshot.text
    text = reduce(Text.changed, params.content_changes, before)
    document.change(text, params.text_document.version)
    if earlier := document.analysis:
        analysis = _next_analysis(server, document, earlier, earlier.surroundings.route)
        server.in_background(diagnostics.report(server, document, analysis))
    if _is_shared(document):
        includes = [set(mentioned_headers(each.source)) for each in (before, text)]
        _update_others(
            server, document, has_new_text=True, has_new_routes=includes[0] != includes[1]
        )


@document_feature(types.TEXT_DOCUMENT_DID_CLOSE)
async def did_close(server: Server, document: Document, _params: object) -> None:
    del server.documents[document.uri]
    if document.analysis:
        document.stop()
        diagnostics.withdraw(server, document)
    _note_coming_or_going(server, document)


def analyse_afresh(
    server: Server, document: Document, earlier: Analysis, environment: Environment
) -> None:
    """Starts over after a change on disk or in the settings."""
    around = _as_of_now(server, document, earlier.surroundings._replace(route=None))
    analysis = document.analyse(earlier.language, environment, around)
    server.in_background(diagnostics.report(server, document, analysis))


def _next_analysis(
    server: Server, document: Document, earlier: Analysis, route: Route | None
) -> Analysis:
    environment = earlier.environment
    if environment.may_have_changed:
        environment, route = server.environment_of(document.path), None
    around = _as_of_now(server, document, earlier.surroundings._replace(route=route))
    return document.analyse(earlier.language, environment, around)


def _note_coming_or_going(server: Server, document: Document) -> None:
    closed_files(server).show()
    if _is_shared(document):
        is_unsaved = not is_saved(document.path, document.snapshot.text.source)
        may_include = not includers_of(document.path)
        _update_others(server, document, is_unsaved, has_new_routes=is_unsaved or may_include)


def _update_others(
    server: Server, changed: Document, has_new_text: bool, has_new_routes: bool
) -> None:
    """Analyses again what reads the changed document, and headers that may get a new includer."""
    real = os.path.realpath(changed.path)
    for document in server.documents.values():
        earlier = document.analysis
        if earlier and document is not changed and _has_headers(document):
            route = earlier.surroundings.route
            is_source = route is not None and route.way is Alone.SOURCE
            is_header = earlier.surroundings.inclusion is not Inclusion.NEVER and not is_source
            is_rival = route is not None and real in route.rivals
            reroutes = (has_new_routes and is_header) or (has_new_text and is_rival)
            if reroutes or (has_new_text and earlier.findings.may_read(changed.path)):
                analysis = _next_analysis(server, document, earlier, None if reroutes else route)
                server.in_background(diagnostics.report_again(server, document, analysis))


def _as_of_now(server: Server, document: Document, around: Surroundings) -> Surroundings:
    others = (each for each in server.documents.values() if each is not document)
    shared = filter(_is_shared, others) if _has_headers(document) else ()
    files = tuple(TextFile(each.path, each.snapshot.text.source) for each in shared)
    return around._replace(open_files=files, folders=Folders(server.folders, server.start_folders))


def _is_shared(document: Document) -> bool:
    """Whether it is a file that others could include."""
    return _has_headers(document) and bool(convert.path_of(document.uri))


def _has_headers(document: Document) -> bool:
    return bool(document.language and document.language.has_headers)
