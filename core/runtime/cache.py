"""The cache in both its tiers: this machine's, and behind it one that machines may share."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self

from ptxbuild.core.runtime.local_cache import LocalCache, default_folder
from ptxbuild.core.runtime.shared_cache import SharedCache

if TYPE_CHECKING:
    from ptxbuild.core.runtime.cache_server import CacheServer

Texts = Sequence[str]


class Cache(LocalCache):
    """A local cache that can reach a shared one. `get` and `put` stay on this machine."""

    def __init__(self, folder: str, max_bytes: int, server: "CacheServer | None" = None) -> None:
        super().__init__(folder, max_bytes)
        self.shared = SharedCache(server, self)

    @classmethod
    def from_environment(cls, max_bytes: int) -> Self:
        """The cache that the environment names. Raises InvalidOptionError."""
        if not os.environ.get("PTXBUILD_SHARED_CACHE"):
            return cls(default_folder(), max_bytes)
        from ptxbuild.core.runtime.cache_server import CacheServer  # Networking is slow to import.

        return cls(default_folder(), max_bytes, CacheServer.from_environment())

    def fetch(self, key: str, is_valid: Callable[[Texts], bool] = bool) -> Texts:
        """An entry from here, or else from the shared cache. Empty for a miss."""
        return self.get(key) or self.download(key, is_valid)

    def download(self, key: str, is_valid: Callable[[Texts], bool] = bool) -> Texts:
        """An entry from the shared cache, which is kept here too. Empty for a miss."""
        if not (texts := self.shared.get(key)) or not is_valid(texts):
            return ()
        self.put(key, texts)
        return texts

    def store(self, key: str, texts: Texts) -> None:
        """Keeps an entry in both tiers."""
        self.put(key, texts)
        self.shared.put(key, texts)

    def close(self) -> None:
        self.shared.close()
        super().close()
