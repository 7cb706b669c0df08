"""The symbols of a document, and of the workspace."""

from itertools import islice

from lsprotocol import types

from ptxbuild.core.editing.answers import Role, Symbol
from ptxbuild.core.editing.matching import matcher
from ptxbuild.lsp import convert
from ptxbuild.lsp.documents import Document, Snapshot
from ptxbuild.lsp.feature import document_feature, feature
from ptxbuild.lsp.files import Files
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.transport import Json

_MOST_WORKSPACE_SYMBOLS = 500
_SOUGHT = (Role.KERNEL, Role.FUNCTION, Role.GLOBAL, Role.CONSTANT, Role.TYPE)

_indexed: dict[str, tuple[object, list[types.SymbolInformation]]] = {}  # With its version, by path.


@document_feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
async def document_symbols(server: Server, document: Document, _params: object) -> Json:
    file = document.snapshot
    if server.supports("text_document.document_symbol.hierarchical_document_symbol_support"):
        return await server.large_answer(
            lambda: [convert.document_symbol(file.text, s) for s in file.reading.symbols(True)]
        )
    return await server.large_answer(lambda: [_flat(file, s) for s in file.reading.symbols(False)])


@feature(types.WORKSPACE_SYMBOL)
async def workspace_symbols(server: Server, params: types.WorkspaceSymbolParams) -> Json:
    files, matches = Files(server), matcher(params.query)

    def find() -> list[types.SymbolInformation]:
        symbols = (symbol for path in files.in_workspace() for symbol in _defined_in(files, path))
        return list(islice((s for s in symbols if matches(s.name)), _MOST_WORKSPACE_SYMBOLS))

    return await server.large_answer(find)


def _defined_in(files: Files, path: str) -> list[types.SymbolInformation]:
    version = files.version(path)
    known_version, symbols = _indexed.get(path, (None, []))
    if version is None or version != known_version:
        file = files.read(path)
        found = file.reading.symbols(False) if file else ()
        symbols = [_flat(file, each) for each in found if file and _is_sought(file, each)]
        _indexed[path] = version, symbols
    return symbols


def _is_sought(file: Snapshot, symbol: Symbol) -> bool:
    shared = file.reading.linker_symbol(symbol.name)
    return symbol.role in _SOUGHT and (shared is None or shared.is_definition)


def _flat(file: Snapshot, symbol: Symbol) -> types.SymbolInformation:
    return types.SymbolInformation(
        name=symbol.name,
        kind=convert.KINDS[symbol.role].symbol,
        location=types.Location(file.uri, file.text.range(symbol.name_span)),
    )
