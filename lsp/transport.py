"""Carries messages between pygls and the streams, and changes what pygls does with a few."""

import asyncio
import json
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple, TypeVar, cast

import orjson
from lsprotocol import types
from pygls import io_
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcServerNotInitialized,
)
from pygls.protocol import JsonRPCProtocol, LanguageServerProtocol

T = TypeVar("T")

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


class Refusal(NamedTuple):
    """An answer that says why a valid request cannot be granted."""

    reason: str


class _Malformed(NamedTuple):
    """A request that breaks the protocol. pygls would leave its sender waiting."""

    id: int | str


class Protocol(LanguageServerProtocol):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._has_begun = False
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
                self._take(message)
            except BrokenPipeError:
                break
            # The handler takes the text as it is now, before a later message changes it.
            await asyncio.sleep(0)
        return 0 if self._shutdown else 1

    def as_json(self, answer: object) -> Json:
        return Json(self._converter.unstructure(answer))

    def from_json(self, fields: object, kind: type[T]) -> T:
        return self._converter.structure(fields, kind)

    def _take(self, message: Any) -> None:
        """Handles a message, unless the protocol forbids it. Then only a request is answered."""
        if (error := self._objection_to(message)) is None:
            self._has_begun |= getattr(message, "method", None) == types.INITIALIZE
            self.handle_message(message)
        elif hasattr(message, "id"):
            self._send_response(message.id, error=error.to_response_error())

    def _objection_to(self, message: Any) -> JsonRpcException | None:
        if isinstance(message, _Malformed):
            return JsonRpcInvalidParams()
        if (method := getattr(message, "method", None)) is None:  # It answers a request of ours.
            return None
        if self._shutdown:
            return JsonRpcInvalidRequest("The server has been shut down.")
        if method == types.INITIALIZE:
            return JsonRpcInvalidRequest("The server is initialized.") if self._has_begun else None
        return None if self._has_begun else JsonRpcServerNotInitialized()

    def _send_response(self, msg_id: Any, result: Any = None, error: Any = None) -> None:
        if isinstance(result, Refusal):  # pygls would log an exception as a failure of ours.
            error = types.ResponseError(types.LSPErrorCodes.RequestFailed.value, result.reason)
        elif isinstance(result, Json) and self.writer:
            # Ten times as fast as pygls on a large answer, but it refuses bytes that are not UTF-8.
            with suppress(orjson.JSONEncodeError):
                body = orjson.dumps({"jsonrpc": self.VERSION, "id": msg_id, "result": result.value})
                self._result_types.pop(msg_id, None)
                self.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
                return
        super()._send_response(msg_id, result, error)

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
