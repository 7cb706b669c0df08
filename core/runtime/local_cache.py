"""Results by the digest of their inputs, in one SQLite file that every checkout shares.

The cache only ever saves time. Whatever goes wrong with it reads as a miss.
"""

import json
import os
import sqlite3
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

CACHE_NAME = "cache-1.sqlite"
_FLUSH_BYTES = 4 << 20
_USE_RESOLUTION_SECONDS = 60  # Recording every single use would turn each read into a write.
_BUSY_SECONDS = 2
_IN_MEMORY = ":memory:"
_SCHEMA = """
    PRAGMA auto_vacuum = FULL;
    CREATE TABLE IF NOT EXISTS entries (
        key TEXT PRIMARY KEY, used INTEGER NOT NULL, checksum INTEGER NOT NULL, value BLOB NOT NULL
    );
"""
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")

T = TypeVar("T")


class _SilentDamageError(sqlite3.DatabaseError):
    """Damage that SQLite did not notice."""


class Occupied(NamedTuple):
    entries: int
    size: int


def default_folder() -> str:
    if folder := os.environ.get("PTXBUILD_CACHE_DIR"):
        return os.path.abspath(folder)
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    elif sys.platform == "darwin":
        base = "~/Library/Caches"
    else:
        base = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return os.path.join(os.path.expanduser(base), "ptxbuild")


class LocalCache:
    """This machine's store of JSON values, safe across threads. Writes wait for `flush`."""

    def __init__(self, folder: str, max_bytes: int) -> None:
        self.path = os.path.join(folder, CACHE_NAME)
        self.max_bytes = max_bytes
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._pending: dict[str, bytes] = {}
        self._pending_bytes = 0
        self._used: set[str] = set()

    def get(self, key: str) -> Any:
        return self.get_many([key]).get(key)

    def get_many(self, keys: Iterable[str]) -> dict[str, Any]:
        wanted = list(keys)
        with self._lock:
            found = {key: self._pending[key] for key in wanted if key in self._pending}
            if stored := [key for key in wanted if key not in found]:
                found |= self._attempt(lambda database: self._read(database, stored)) or {}
        return {key: json.loads(value) for key, value in found.items()}

    def put(self, key: str, value: object) -> None:
        encoded = json.dumps(value, separators=(",", ":")).encode()
        with self._lock:
            self._pending[key] = encoded
            self._pending_bytes += len(encoded)
            if self._pending_bytes > _FLUSH_BYTES:
                self.flush()

    def flush(self) -> None:
        with self._lock:
            if self._pending or self._used:
                self._attempt(self._write)
            self._pending, self._pending_bytes, self._used = {}, 0, set()

    def prune(self, max_bytes: int) -> None:
        """Drops the entries unused for longest until the file fits."""
        self._attempt(lambda database: _evict(database, max_bytes))

    def usage(self) -> Occupied:
        """How much the cache holds."""

        def measure(database: sqlite3.Connection) -> Occupied:
            (entries,) = database.execute("SELECT count(*) FROM entries").fetchone()
            return Occupied(entries, _size(database) if entries else 0)

        return self._attempt(measure) or Occupied(0, 0)

    def close(self) -> None:
        with self._lock:
            self.flush()
            self._disconnect()

    def _read(self, database: sqlite3.Connection, keys: list[str]) -> dict[str, bytes]:
        rows = database.execute(
            "SELECT CAST(key AS BLOB), CAST(used AS INTEGER), checksum, CAST(value AS BLOB)"
            " FROM entries WHERE key IN (SELECT value FROM json_each(?))",
            [json.dumps(keys)],
        )
        found = {}
        recently = time.time() - _USE_RESOLUTION_SECONDS
        for key, used, checksum, value in rows:
            if key and value and checksum == zlib.crc32(value, zlib.crc32(key)):
                found[key.decode()] = value
                if (used or 0) < recently:
                    self._used.add(key.decode())
        return found

    def _write(self, database: sqlite3.Connection) -> None:
        now = int(time.time())
        rows = (
            (key, now, zlib.crc32(value, zlib.crc32(key.encode())), value)
            for key, value in self._pending.items()
        )
        database.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
        if len(self._read(database, list(self._pending))) < len(self._pending):
            # SQLite does not notice every damage to its index, which then loses entries for good.
            raise _SilentDamageError
        touched = ((now, key) for key in self._used)
        database.executemany("UPDATE entries SET used = ? WHERE key = ?", touched)
        if _size(database) > self.max_bytes:
            # Going well under the limit keeps the next writes from evicting again.
            _evict(database, self.max_bytes * 4 // 5)

    def _attempt(self, transaction: Callable[[sqlite3.Connection], T]) -> T | None:
        """Runs a transaction. A damaged file is replaced, and an unusable one left for memory."""
        with self._lock:
            for path in (self.path, self.path, _IN_MEMORY):
                try:
                    with self._connection or self._connect(path) as database:
                        return transaction(database)
                except (sqlite3.Error, OSError, UnicodeError) as error:
                    if getattr(error, "sqlite_errorname", None) == "SQLITE_BUSY":
                        break
                    self._disconnect()
                    if self._is_damage(error):
                        self._remove_file()
        return None

    def _is_damage(self, error: Exception) -> bool:
        name: str = getattr(error, "sqlite_errorname", None) or ""
        if name == "SQLITE_READONLY":
            return os.access(self.path, os.W_OK)  # Then only its header says so.
        return name.startswith(_DAMAGE) or isinstance(error, UnicodeError | _SilentDamageError)

    def _remove_file(self) -> None:
        for path in (self.path, f"{self.path}-journal"):
            with suppress(OSError):
                os.remove(path)

    def _connect(self, path: str) -> sqlite3.Connection:
        if path == _IN_MEMORY:
            self.max_bytes = min(self.max_bytes, 64 << 20)
        else:
            os.makedirs(os.path.dirname(path), exist_ok=True)
        self._connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, check_same_thread=False)
        self._connection.execute("PRAGMA synchronous = OFF")
        if not self._connection.execute("PRAGMA table_info(entries)").fetchone():
            self._connection.executescript(_SCHEMA)
        return self._connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None


def _size(database: sqlite3.Connection) -> int:
    (size,) = database.execute(
        "SELECT (page_count - freelist_count) * page_size"
        " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    ).fetchone()
    return int(size)


def _evict(database: sqlite3.Connection, max_bytes: int) -> None:
    oldest = database.execute("SELECT rowid FROM entries ORDER BY used, rowid").fetchall()
    for row in oldest:
        if _size(database) <= max_bytes:
            break
        database.execute("DELETE FROM entries WHERE rowid = ?", row)
