"""Definition, references and highlights, through linked files and from artifacts to sources."""

from collections.abc import Iterator

from lsprotocol import types

from ptxbuild.core.editing.answers import Mention
from ptxbuild.lsp import convert
from ptxbuild.lsp.artifacts import source_of
from ptxbuild.lsp.documents import Document, Snapshot
from ptxbuild.lsp.feature import document_feature
from ptxbuild.lsp.files import Files
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.transport import Json


@document_feature(types.TEXT_DOCUMENT_DEFINITION)
async def definition(
    server: Server, document: Document, params: types.DefinitionParams
) -> types.Location | None:
    uri, text, reading = document.snapshot
    offset = text.offset(params.position)
    span, name = reading.definition(offset), reading.linker_name(offset)
    if name and (own := reading.linker_symbol(name)) and not own.is_definition:
        files = Files(server)
        if provider := await server.engine.in_thread(lambda: files.provider(document.path, name)):
            return types.Location(provider[0].uri, provider[0].text.range(provider[1].span))
    # Where a name leads nowhere new, a line of an artifact leads to its source.
    is_dead_end = span is None or span.start <= offset <= span.end
    if is_dead_end and (origin := await source_of(server, document, offset)):
        start = types.Position(origin[1], 0)
        return types.Location(convert.uri_of(origin[0]), types.Range(start, start))
    return span and types.Location(uri, text.range(span))


@document_feature(types.TEXT_DOCUMENT_REFERENCES)
async def references(server: Server, document: Document, params: types.ReferenceParams) -> Json:
    snapshot, files = document.snapshot, Files(server)

    def find() -> list[types.Location]:
        return [
            types.Location(file.uri, file.text.range(mention.span))
            for file, offset in places(files, document, snapshot, params.position)
            for mention in _written(file.reading.mentions(offset))
            if params.context.include_declaration or not mention.is_definition
        ]

    return await server.large_answer(find)


@document_feature(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
async def highlights(
    server: Server, document: Document, params: types.DocumentHighlightParams
) -> Json:
    _, text, reading = document.snapshot
    kinds = {True: types.DocumentHighlightKind.Write, False: types.DocumentHighlightKind.Read}
    return await server.large_answer(
        lambda: [
            types.DocumentHighlight(text.range(mention.span), kinds[mention.is_definition])
            for mention in _written(reading.mentions(text.offset(params.position)))
        ]
    )


def places(
    files: Files, document: Document, snapshot: Snapshot, position: types.Position
) -> Iterator[tuple[Snapshot, int]]:
    """One mention in each file that has the thing named at `position`."""
    offset = snapshot.text.offset(position)
    yield snapshot, offset
    if (name := snapshot.reading.linker_name(offset)) and convert.path_of(snapshot.uri):
        for file, symbol in files.sharers(document.path, name):
            if file.uri != snapshot.uri:
                yield file, symbol.span.start


def _written(mentions: list[Mention]) -> Iterator[Mention]:
    return (mention for mention in mentions if mention.span.start < mention.span.end)
