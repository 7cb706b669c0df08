"""The server's state: the open documents, the editor's settings and the compiler."""

import asyncio
import logging
import os
import traceback
from collections.abc import Callable, Coroutine
from operator import attrgetter
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from ptxbuild.core.config.settings import Projects
from ptxbuild.core.runtime.limits import Limits
from ptxbuild.core.runtime.pool import PoolClosedError
from ptxbuild.core.runtime.tickets import OutdatedError
from ptxbuild.lsp import convert
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.engine import Engine
from ptxbuild.lsp.environment import Environment
from ptxbuild.lsp.preferences import Preferences
from ptxbuild.lsp.transport import Json, Protocol


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self, version: str, limits: Limits) -> None:
        super().__init__(convert.SOURCE, version, protocol_cls=Protocol)
        self.engine = Engine(limits, lambda: self.in_background(self._save_cache()))
        self.documents: dict[str, Document] = {}
        self.preferences = Preferences()
        self._tasks: set[asyncio.Task[None]] = set()

    async def serve(self, source: BinaryIO, sink: BinaryIO) -> int:
        try:
            return await self.protocol.serve(source, sink)
        finally:
            for document in self.documents.values():
                document.stop()

    @property
    def encoding(self) -> str:
        return types.PositionEncodingKind(self.workspace.position_encoding).value

    @property
    def is_pulled(self) -> bool:
        """Whether the client asks for its documents' diagnostics, and is not sent them."""
        return bool(self.supports("text_document.diagnostic"))

    @property
    def folders(self) -> list[str]:
        uris = [*self.workspace.folders] or [self.workspace.root_uri or ""]
        return list(filter(None, map(convert.path_of, uris)))

    @property
    def start_folders(self) -> list[str]:
        """Where a build would be started. Without a workspace, that is where the server was."""
        try:
            return self.folders or [os.getcwd()]
        except FileNotFoundError:
            return [os.path.abspath(os.sep)]

    def environment_of(self, path: str, with_editors_arch: bool = True) -> Environment:
        preferences = self.preferences if with_editors_arch else Preferences()
        return Environment(path, Projects(*self.start_folders), preferences)

    def path_for(self, uri: str) -> str:
        """A document's path. A text that is in no file gets one in the first workspace folder."""
        folder = next(iter(self.folders), os.path.abspath(os.sep))
        return convert.path_of(uri) or os.path.join(folder, "untitled")

    def supports(self, capability: str) -> Any:
        """The client's capability at a dotted path, or None."""
        try:
            return attrgetter(capability)(self.client_capabilities)
        except AttributeError:
            return None

    def in_background(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[None]:
        async def guarded() -> None:
            try:
                await work
            except (OutdatedError, PoolClosedError):
                pass
            except Exception:
                self.report_bug()

        self._tasks.add(task := asyncio.create_task(guarded()))
        task.add_done_callback(self._tasks.discard)
        return task

    async def large_answer(self, make: Callable[[], object]) -> Json:
        """An answer that is made and converted in a thread, so that other requests go on."""
        return await self.engine.in_thread(lambda: self.protocol.as_json(make()))

    def ask_to_refresh(self, capability: str, method: str) -> None:
        if self.supports(f"workspace.{capability}.refresh_support"):
            self.protocol.send_request(method)

    def refresh_hints(self) -> None:
        self.ask_to_refresh("inlay_hint", types.WORKSPACE_INLAY_HINT_REFRESH)

    def refresh_code(self) -> None:
        self.refresh_hints()
        self.ask_to_refresh("code_lens", types.WORKSPACE_CODE_LENS_REFRESH)

    def warn(self, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))

    def report_bug(self) -> None:
        """Writes the exception that is being handled to the editor's log."""
        message = f"This is a bug in ptxbuild:\n{traceback.format_exc()}"
        self.window_log_message(types.LogMessageParams(types.MessageType.Error, message))

    def report_server_error(self, error: Exception, source: object) -> None:
        logging.error("%s", error)

    async def _save_cache(self) -> None:
        """Writes the cache, which lets a build find what the editor has compiled."""
        for trouble in await self.engine.in_thread(self.engine.workspace.end_round):
            self.warn(trouble)
