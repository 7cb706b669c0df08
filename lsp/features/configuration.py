"""Follows the editor's settings, the project's settings and the linked libraries."""

import asyncio

from lsprotocol import types

from ptxbuild.core.config.options import InvalidOptionError
from ptxbuild.lsp import convert
from ptxbuild.lsp.feature import feature
from ptxbuild.lsp.features import commands, formatting, pulling, sync
from ptxbuild.lsp.features.closed_files import closed_files
from ptxbuild.lsp.server import Server

# Not every editor watches files for its servers, and a look costs a few `stat` calls.
_POLL_SECONDS = 1


@feature(types.INITIALIZE)
async def initialize(server: Server, params: types.InitializeParams) -> None:
    server.engine.workspace.warm_up(2)
    _take_preferences(server, params.initialization_options)
    pulling.offer(server)
    formatting.offer(server, is_initialized=False)
    # This only advertises them. pygls would answer malformed arguments with an error.
    for name in commands.COMMANDS:
        server.command(name)(lambda: None)


@feature(types.INITIALIZED)
async def initialized(server: Server, _params: object) -> None:
    async def poll() -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            _reload(server)

    formatting.offer(server, is_initialized=True)
    if server.engine.trouble:
        server.warn(server.engine.trouble)
    server.in_background(poll())
    closed_files(server).start_over()


@feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
async def did_change_configuration(
    server: Server, params: types.DidChangeConfigurationParams
) -> None:
    before = server.preferences
    _take_preferences(server, params.settings)
    if server.preferences != before:
        _reload(server, is_forced=True)
    if server.preferences._replace(inlay_hints=before.inlay_hints) != before:
        closed_files(server).start_over()


@feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
async def did_change_folders(server: Server, _params: object) -> None:
    for document in server.documents.values():
        document.path = server.path_for(document.uri)
    _reload(server, is_forced=True)
    closed_files(server).start_over()


@feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
async def did_change_files(server: Server, params: types.DidChangeWatchedFilesParams) -> None:
    _reload(server)
    changes = [(path, each.type) for each in params.changes if (path := convert.path_of(each.uri))]
    await closed_files(server).note_changes(changes)


@feature(types.TEXT_DOCUMENT_DID_SAVE)
async def did_save(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    _reload(server)  # Others may link the file.
    closed_files(server).note_save(server.path_for(params.text_document.uri))


def _take_preferences(server: Server, settings: object) -> None:
    try:
        server.preferences = server.preferences.updated(settings)
    except InvalidOptionError as error:
        server.warn(f"ptxbuild's `arch` setting is ignored: {error}")


def _reload(server: Server, is_forced: bool = False) -> None:
    """Analyses each document again whose environment has changed."""
    has_changed = is_forced
    for document in server.documents.values():
        analysis = document.analysis
        if analysis and (is_forced or analysis.environment.may_have_changed):
            environment = server.environment_of(document.path)
            if environment.identity == analysis.environment.identity:
                analysis.version.environment = environment  # Its stamps are newer.
            else:
                sync.analyse_afresh(server, document, analysis, environment)
                has_changed = True
    if has_changed:
        server.refresh_code()
        server.ask_to_refresh("diagnostics", types.WORKSPACE_DIAGNOSTIC_REFRESH)
