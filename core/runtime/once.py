"""Results that threads share, so that only the first to ask does the work."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Once:
    """Results by their keys. Work that raises is left for the next who asks.

    Before Python 3.12, `cached_property` would make all instances of a class wait for each other.
    """

    def __init__(self) -> None:
        self.finished: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self.finished:
                self.finished[key] = work()
        result: T = self.finished[key]
        return result
