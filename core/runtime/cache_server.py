"""Talks to the shared cache's server. No request outlasts the timeout; no error has a secret."""

import base64
import http.client
import os
import queue
import re
import threading
from contextlib import suppress
from urllib.parse import SplitResult, unquote_to_bytes, urlsplit

from ptxbuild.core.config.options import InvalidOptionError

_MAX_ENTRY_BYTES = 64 << 20
_DEFAULT_SECONDS = "1"
_VISIBLE_ASCII = re.compile("[!-~]*")
_EXAMPLES = {
    "PTXBUILD_SHARED_CACHE": "an address such as https://cache.example.com/ptx",
    "PTXBUILD_SHARED_CACHE_MODE": "`read` or `write`",
    "PTXBUILD_SHARED_CACHE_TIMEOUT": "a number of seconds",
    "PTXBUILD_SHARED_CACHE_TOKEN": "visible ASCII characters only",
}

_Response = tuple[int, bytes]


class CacheServer:
    """Redirects are not followed, since the token would go along."""

    def __init__(self, url: SplitResult, token: str, is_writable: bool, seconds: float) -> None:
        self.address = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
        self.is_writable = is_writable
        self._url = url
        self._seconds = seconds
        self._headers = {"Content-Type": "application/octet-stream"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"
        elif url.username:
            login = unquote_to_bytes(f"{url.username}:{url.password or ''}")
            self._headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
        self._idle: queue.SimpleQueue[http.client.HTTPConnection] = queue.SimpleQueue()

    @classmethod
    def from_environment(cls) -> "CacheServer":
        mode = _variable("PTXBUILD_SHARED_CACHE_MODE", "read|write", "read")
        seconds = _variable("PTXBUILD_SHARED_CACHE_TIMEOUT", r"\d{1,4}(\.\d+)?", _DEFAULT_SECONDS)
        token = _variable("PTXBUILD_SHARED_CACHE_TOKEN", _VISIBLE_ASCII.pattern, "")
        try:
            url = urlsplit(_variable("PTXBUILD_SHARED_CACHE", r"https?://[^?#]+", ""))
            if not url.hostname or url.port == 0:
                raise ValueError
        except ValueError:
            raise _invalid("PTXBUILD_SHARED_CACHE") from None
        return cls(url, token, mode == "write", float(seconds))

    def request(self, method: str, key: str, body: bytes | None) -> _Response:
        """Raises OSError. A socket's own timeout misses name look-ups and trickling answers."""
        answers: queue.SimpleQueue[_Response | OSError] = queue.SimpleQueue()

        def ask() -> None:
            answers.put(self._answer(method, f"{self._url.path.rstrip('/')}/{key}", body))

        threading.Thread(target=ask, daemon=True).start()
        try:
            answer = answers.get(timeout=self._seconds)
        except queue.Empty:
            raise TimeoutError(f"no answer within {self._seconds:g} s") from None
        if isinstance(answer, OSError):
            raise answer
        return answer

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    def _answer(self, method: str, path: str, body: bytes | None) -> _Response | OSError:
        # The server may have closed a connection while it lay idle.
        with suppress(queue.Empty, OSError, http.client.HTTPException, ValueError):
            return self._exchange(self._idle.get_nowait(), method, path, body)
        try:
            return self._exchange(self._connect(), method, path, body)
        except OSError as error:
            return error
        except (http.client.HTTPException, ValueError):
            return OSError("its answer was not HTTP")

    def _connect(self) -> http.client.HTTPConnection:
        is_secure = self._url.scheme == "https"
        kind = http.client.HTTPSConnection if is_secure else http.client.HTTPConnection
        port = self._url.port or kind.default_port
        return kind(self._url.hostname or "", port, timeout=self._seconds * 2)

    def _exchange(
        self, connection: http.client.HTTPConnection, method: str, path: str, body: bytes | None
    ) -> _Response:
        is_reusable = False
        try:
            connection.request(method, path, body, self._headers)
            response = connection.getresponse()
            answer = response.read(_MAX_ENTRY_BYTES)
            is_reusable = response.isclosed()
            return response.status, answer
        finally:
            if is_reusable:
                self._idle.put(connection)
            else:
                connection.close()


def _variable(name: str, pattern: str, default: str) -> str:
    value = os.environ.get(name, "").strip() or default
    if not _VISIBLE_ASCII.fullmatch(value) or not re.fullmatch(pattern, value):
        raise _invalid(name)
    return value


def _invalid(name: str) -> InvalidOptionError:
    """The value is not repeated, since it may be a secret."""
    return InvalidOptionError(f"{name} must be {_EXAMPLES[name]}", name)
