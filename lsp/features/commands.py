"""The commands that the server runs. The first argument of each is an open document's URI."""

from lsprotocol import types

from ptxbuild.lsp.feature import feature
from ptxbuild.lsp.features import actions, architectures, instantiations
from ptxbuild.lsp.server import Server

COMMANDS = {
    actions.APPLY_FIX: actions.apply_fix,
    "ptxbuild.architectures": architectures.listed,
    "ptxbuild.instantiations": instantiations.listed,
    "ptxbuild.showInstantiation": instantiations.show,
}


@feature(types.WORKSPACE_EXECUTE_COMMAND)
async def execute_command(server: Server, params: types.ExecuteCommandParams) -> object:
    uri, *rest = params.arguments or [None]
    document = server.documents.get(uri) if isinstance(uri, str) else None
    command = COMMANDS.get(params.command)
    return await command(server, document, rest) if command and document else None
