"""A second cache, on any HTTP server that answers GET and PUT, for whole artifacts.

An entry is a list of texts and nothing richer, so what comes back can be checked in full. Whatever
goes wrong reads as a miss.
"""

import json
import time
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ptxbuild.core.base import source
from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.runtime.local_cache import LocalCache

if TYPE_CHECKING:
    from ptxbuild.core.runtime.cache_server import CacheServer

_DIGEST_LENGTH = len(digest())
_REST_SECONDS = 60  # How long a server that failed is left alone.


class SharedCache:
    """A server's store, safe across threads. Without a server it has and takes nothing."""

    def __init__(self, server: "CacheServer | None", local: LocalCache) -> None:
        self._server = server
        self._address = server.address if server else ""
        self._local = local
        self._resting_until = 0.0
        self._writes = bool(server and server.is_writable)
        self._troubles: dict[str, bool] = {}  # And whether each has been told.
        # Other build systems start us for each file, and should not wait for each.
        self._rest_key = digest("resting", self._address)
        if server and time.time() < (until := local.get(self._rest_key) or 0):
            self._rest(until, "it was too slow a moment ago")

    @property
    def is_readable(self) -> bool:
        return self._server is not None and time.time() >= self._resting_until

    @property
    def is_writable(self) -> bool:
        return self._writes and self.is_readable

    def get(self, key: str) -> list[str]:
        """The server's entry for a key. Empty for a miss."""
        if (entry := self._request("GET", key)) is None:
            return []
        if (texts := _unsealed(key, entry)) is None:
            self._note("a damaged entry was left unused")
        return texts or []

    def put(self, key: str, texts: Sequence[str]) -> None:
        if self.is_writable:
            self._request("PUT", key, sealed(key, texts))

    def take_troubles(self) -> list[str]:
        """What went wrong, each thing once. It holds no secret."""
        untold = [trouble for trouble, is_told in list(self._troubles.items()) if not is_told]
        self._troubles |= dict.fromkeys(untold, True)
        return untold

    def close(self) -> None:
        if self._server:
            self._server.close()

    def _request(self, method: str, key: str, body: bytes | None = None) -> bytes | None:
        if self._server is None or not self.is_readable:
            return None
        try:
            status, answer = self._server.request(method, key, body)
        except OSError as error:
            self._rest(time.time() + _REST_SECONDS, error.strerror or str(error))
            if isinstance(error, TimeoutError):
                self._local.put(self._rest_key, self._resting_until)
            return None
        if 200 <= status < 300:
            return answer
        if method == "PUT":
            self._writes = False
            self._note(f"it refused an upload with status {status}, so no more are sent")
        elif status != 404:
            self._rest(time.time() + _REST_SECONDS, f"it answered with status {status}")
        return None

    def _rest(self, until: float, reason: str) -> None:
        if self.is_readable:
            self._note(f"{reason}; building without it")
        self._resting_until = until

    def _note(self, trouble: str) -> None:
        self._troubles.setdefault(f"shared cache at {self._address}: {trouble}", False)


def sealed(key: str, value: object) -> bytes:
    """An entry as it is sent. Its digest covers the key, so that it cannot pass for another."""
    packed = zlib.compress(json.dumps(value).encode())
    return digest(key, packed).encode() + packed


def _unsealed(key: str, entry: bytes) -> list[str] | None:
    packed = entry[_DIGEST_LENGTH:]
    if entry[:_DIGEST_LENGTH] != digest(key, packed).encode():
        return None
    try:
        texts = json.loads(zlib.decompressobj().decompress(packed, source.MAX_FILE_BYTES))
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            return None
        source.encode("".join(texts))  # JSON can hold surrogates that no file could.
    except (zlib.error, ValueError, RecursionError):
        return None
    return texts
