"""Declares handlers. One that fails is logged, and its request gets an empty answer."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.server import Server

Handler = Callable[[Server, Any], Awaitable[object]]
DocumentHandler = Callable[[Server, Document, Any], Awaitable[object]]


class Feature(NamedTuple):
    """A method of the protocol, the options that advertise it, and its handler."""

    method: str
    options: object
    handler: Handler

    def register(self, server: Server) -> None:
        async def guarded(params: Any) -> object:
            try:
                return await self.handler(server, params)
            except Exception:
                server.report_bug()
                return None

        server.feature(self.method, self.options)(guarded)


def feature(method: str, options: object = None) -> Callable[[Handler], Feature]:
    return lambda handler: Feature(method, options, handler)


def document_feature(method: str, options: object = None) -> Callable[[DocumentHandler], Feature]:
    """Declares a handler for a message about an open document. Any other gets no answer."""

    def declare(handler: DocumentHandler) -> Feature:
        async def with_document(server: Server, params: Any) -> object:
            document = server.documents.get(params.text_document.uri)
            return await handler(server, document, params) if document else None

        return Feature(method, options, with_document)

    return declare
