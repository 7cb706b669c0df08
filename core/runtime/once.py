"""Results that threads share, so that only the first to ask does the work."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar, cast

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Once(Generic[V]):
    """One result. Work that raises is left for the next who asks.

    Before Python 3.12, `cached_property` would make all instances of a class wait for each other.
    """

    def __init__(self) -> None:
        self.result: V | None = None  # None until there is one.
        self._is_done = False
        self._lock = threading.Lock()

    def get(self, work: Callable[[], V]) -> V:
        with self._lock:
            if not self._is_done:
                self.put(work())
        return cast(V, self.result)

    def put(self, result: V) -> None:
        self.result, self._is_done = result, True


class OnceEach(dict[K, Once[V]]):
    """A `Once` for each key. Unlike `defaultdict`, it gives racing threads the same one."""

    def __missing__(self, key: K) -> Once[V]:
        return self.setdefault(key, Once())
