"""Talks to the shared cache's server. No request outlasts the timeout; no error has a secret."""

import base64
import os
import re
import threading
from concurrent.futures import Future, wait
from contextlib import suppress
from urllib.parse import SplitResult, unquote_to_bytes, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3

from ptxbuild.core.config.options import InvalidOptionError

_MAX_ENTRY_BYTES = 64 << 20
_IDLE_CONNECTIONS = 64
_VISIBLE_ASCII = re.compile("[!-~]*")
_EXAMPLES = {
    "PTXBUILD_SHARED_CACHE": "an address such as https://cache.example.com/ptx",
    "PTXBUILD_SHARED_CACHE_MODE": "`read` or `write`",
    "PTXBUILD_SHARED_CACHE_TIMEOUT": "a number of seconds",
    "PTXBUILD_SHARED_CACHE_TOKEN": "visible ASCII characters only",
    "HTTP_PROXY": "an address such as http://proxy.example.com:3128",
    "HTTPS_PROXY": "an address such as http://proxy.example.com:3128",
}

_Response = tuple[int, bytes]  # The status and the body.


class CacheServer:
    """An HTTP server with an entry for each key. Redirects are not followed, to guard the token."""

    def __init__(self, url: SplitResult, token: str, is_writable: bool, seconds: float) -> None:
        self.address = _origin(url)
        self.is_writable = is_writable
        self._folder = self.address + url.path.rstrip("/")
        self._seconds = seconds
        login = {"Authorization": f"Bearer {token}"} if token else _login("Authorization", url)
        self._headers = {"Content-Type": "application/octet-stream", **login}
        self._obstacle = ""
        try:
            self._connections = _connections_to(url)
        except InvalidOptionError as error:  # A proxy is set for all programs, and stops no build.
            self._connections, self._obstacle = urllib3.PoolManager(), str(error)

    @classmethod
    def from_environment(cls) -> "CacheServer":
        mode = _variable("PTXBUILD_SHARED_CACHE_MODE", "read|write", "read")
        seconds = _variable("PTXBUILD_SHARED_CACHE_TIMEOUT", r"\d{1,4}(\.\d+)?", "1")
        token = _variable("PTXBUILD_SHARED_CACHE_TOKEN", _VISIBLE_ASCII.pattern, "")
        url = _parse_url("PTXBUILD_SHARED_CACHE", _variable("PTXBUILD_SHARED_CACHE", "[^?#]+", ""))
        return cls(url, token, mode == "write", float(seconds))

    def request(self, method: str, key: str, body: bytes | None) -> _Response:
        """The server's answer. Raises OSError."""
        if self._obstacle:
            raise OSError(self._obstacle)
        answer: Future[_Response] = Future()

        def ask() -> None:
            try:
                # The server may have closed a connection while it lay idle.
                with suppress(urllib3.exceptions.ProtocolError):
                    return answer.set_result(self._exchange(method, key, body))
                answer.set_result(self._exchange(method, key, body))
            except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
                answer.set_exception(OSError(_reason(error)))

        # A socket's own timeout misses name look-ups and trickling answers.
        threading.Thread(target=ask, daemon=True).start()
        if not wait([answer], self._seconds).done:
            raise TimeoutError(f"no answer within {self._seconds:g} s")
        return answer.result()

    def close(self) -> None:
        self._connections.clear()

    def _exchange(self, method: str, key: str, body: bytes | None) -> _Response:
        with self._connections.request(
            method,
            f"{self._folder}/{key}",
            body=body,
            headers=self._headers,
            timeout=self._seconds + 1,  # Only to end the thread, once we have stopped waiting.
            retries=False,
            redirect=False,
            preload_content=False,
        ) as response:
            return response.status, response.read(_MAX_ENTRY_BYTES, decode_content=False)


def _connections_to(url: SplitResult) -> urllib3.PoolManager:
    """Connections to the server, through the proxy that the environment names for it."""
    address = getproxies().get(url.scheme)
    if not address or proxy_bypass(url.netloc.rpartition("@")[2]):
        return urllib3.PoolManager(maxsize=_IDLE_CONNECTIONS)
    address = address if "://" in address else f"http://{address}"
    proxy = _parse_url(f"{url.scheme.upper()}_PROXY", address)
    login = _login("Proxy-Authorization", proxy)
    return urllib3.ProxyManager(_origin(proxy), proxy_headers=login, maxsize=_IDLE_CONNECTIONS)


def _reason(error: BaseException) -> str:
    """Why a request failed, in the system's words. urllib3's own may quote what was sent."""
    cause: BaseException | None = error
    while cause and not getattr(cause, "strerror", None):
        cause = cause.__cause__ or cause.__context__
    reason = getattr(cause, "strerror", "")
    if isinstance(error, urllib3.exceptions.ProxyError):
        return f"its proxy failed: {reason or 'it gave no connection'}"
    return reason or "its answer was not HTTP"


def _origin(url: SplitResult) -> str:
    """The scheme, host and port, without any password."""
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}"


def _login(header: str, url: SplitResult) -> dict[str, str]:
    """The header for the user and password in an address, if it has any."""
    login = unquote_to_bytes(os.fsencode(f"{url.username}:{url.password or ''}"))
    return {header: f"Basic {base64.b64encode(login).decode()}"} if url.username else {}


def _parse_url(name: str, text: str) -> SplitResult:
    with suppress(ValueError):
        url = urlsplit(text)
        if url.scheme in ("http", "https") and url.port != 0 and url.hostname:
            urllib3.util.parse_url(_origin(url))  # It is stricter about hosts.
            return url
    raise _invalid(name)


def _variable(name: str, pattern: str, default: str) -> str:
    value = os.environ.get(name, "").strip() or default
    if not _VISIBLE_ASCII.fullmatch(value) or not re.fullmatch(pattern, value):
        raise _invalid(name)
    return value


def _invalid(name: str) -> InvalidOptionError:
    """The value is not repeated, since it may be a secret."""
    return InvalidOptionError(f"{name} must be {_EXAMPLES[name]}", name)
