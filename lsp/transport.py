"""Carries messages between pygls and the streams, and changes what pygls does with a few."""

import asyncio
import json
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple, cast

from lsprotocol import types
from pygls import io_
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.protocol import JsonRPCProtocol, LanguageServerProtocol

# pygls would keep a copy of each text, slowly, and with line ends that LSP does not have.
_OWN_METHODS = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_EXECUTE_COMMAND,
    types.EXIT,
)


class Json:
    """An answer that is JSON already. Converting a large one would hold up other requests."""

    def __init__(self, value: object) -> None:
        self.value = value


class _Malformed(NamedTuple):
    """A request that breaks the protocol. pygls would leave its sender waiting."""

    id: int | str


class Protocol(LanguageServerProtocol):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        for method in _OWN_METHODS:
            del self.fm.builtin_features[method]

    async def serve(self, source: BinaryIO, sink: BinaryIO) -> int:
        """Handles messages until the client ends the session. Returns the exit status."""
        self.set_writer(io_.StdoutWriter(sink))
        inbox = _Inbox(asyncio.get_running_loop(), asyncio.Queue(), self.structure_message)
        threading.Thread(target=inbox.fill, args=(source,), daemon=True).start()
        while message := await inbox.messages.get():
            if getattr(message, "method", None) == types.EXIT:
                break
            try:
                if isinstance(message, _Malformed):
                    refusal = JsonRpcInvalidParams().to_response_error()
                    self._send_response(message.id, error=refusal)
                else:
                    self.handle_message(message)
            except BrokenPipeError:
                break
            # The handler takes the text as it is now, before a later message changes it.
            await asyncio.sleep(0)
        return 0 if self._shutdown else 1

    def as_json(self, answer: object) -> Json:
        return Json(self._converter.unstructure(answer))

    def _execute_handler(self, msg_id: Any, *arguments: Any, **options: Any) -> None:
        """Also drops the task once it is done. pygls would keep that of every notification."""
        super()._execute_handler(msg_id, *arguments, **options)
        if future := self._request_futures.get(msg_id):
            future.add_done_callback(lambda _: self._request_futures.pop(msg_id, None))

    def _serialize_message(self, data: Any) -> Any:
        return data.value if isinstance(data, Json) else super()._serialize_message(data)


class _Inbox(NamedTuple):
    """Reads whole messages in one thread. pygls hops threads for each line, which is slow."""

    loop: asyncio.AbstractEventLoop
    messages: "asyncio.Queue[Any]"
    structure: Callable[[dict[str, Any]], Any]

    def structure_message(self, fields: dict[str, Any]) -> Any:
        try:
            return self.structure(fields)
        except JsonRpcException:
            return _Malformed(fields["id"]) if {"id", "method"} <= fields.keys() else fields

    def fill(self, source: BinaryIO) -> None:
        try:
            io_.run(threading.Event(), source, cast(JsonRPCProtocol, self))
        finally:
            self._put(None)

    def handle_message(self, message: Any) -> None:
        if hasattr(message, "jsonrpc") or isinstance(message, _Malformed):
            self._put(message)
        else:
            logging.error("not a JSON-RPC message: %.200s", json.dumps(message, default=repr))

    def _put(self, message: Any) -> None:
        with suppress(RuntimeError):  # The session has ended, and the loop with it.
            self.loop.call_soon_threadsafe(self.messages.put_nowait, message)
