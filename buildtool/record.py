"""The list of the files that we wrote into an output folder. Holding it open locks the folder."""

import errno
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from ptxbuild.core.base.fingerprints import stamp
from ptxbuild.core.config.project import RECORD_NAME
from ptxbuild.core.targets.target import arch_of_folder

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS artifacts (
        path BLOB PRIMARY KEY, source BLOB NOT NULL, made_from TEXT, siblings INTEGER,
        stamp TEXT, digest TEXT, by_request INTEGER
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS projects (root BLOB PRIMARY KEY, inode TEXT) WITHOUT ROWID
"""
_HEADER_BYTES = 100
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class OutputFile(NamedTuple):
    """A file that we wrote, or with only its paths, began to. They lead from the record."""

    path: str
    source: str
    made_from: str | None = None  # A stamp and a digest of the inputs. For CUDA, of its flags.
    siblings: int = 0  # How many artifacts were made from those.
    stamp: str | None = None
    digest: str | None = None
    by_request: bool = False  # Its architecture came from the command line.

    @property
    def folder(self) -> str:
        return self.path.partition(os.sep)[0]

    @property
    def arch(self) -> str:
        return arch_of_folder(self.folder)


class Contents:
    """What a record holds. Whoever keeps it for the next opening spares that the reading."""

    def __init__(self) -> None:
        self.artifacts: dict[str, OutputFile] = {}  # By path.
        self.by_source: dict[str, dict[str, OutputFile]] = {}
        # The identity of each project's root, by its path from the output folder.
        self.projects: dict[str, str] = {}
        self.version: object = None  # Of the file that is known to hold just this.

    def add(self, artifact: OutputFile) -> None:
        if artifact.path in self.artifacts:
            self.remove(artifact.path)
        self.artifacts[artifact.path] = artifact
        self.by_source.setdefault(artifact.source, {})[artifact.path] = artifact

    def remove(self, path: str) -> None:
        source = self.artifacts.pop(path).source
        del self.by_source[source][path]
        if not self.by_source[source]:
            del self.by_source[source]


class Record:
    """The artifacts and projects of one output folder. Changes last once they are committed."""

    def __init__(
        self, folder: str, on_wait: Callable[[], None], known: Contents | None = None
    ) -> None:
        self.contents = known or Contents()
        self.path = os.path.join(folder, RECORD_NAME)
        if os.path.islink(self.path):
            os.remove(self.path)
        has_waited = False
        while not self._try_to_open():
            if not has_waited:
                on_wait()
                has_waited = True
            time.sleep(0.02)
        self.artifacts, self.projects = self.contents.artifacts, self.contents.projects
        self._has_failed = False

    def put(self, artifact: OutputFile) -> None:
        self.contents.add(artifact)
        row = (os.fsencode(artifact.path), os.fsencode(artifact.source), *artifact[2:])
        self._change("REPLACE INTO artifacts VALUES (?, ?, ?, ?, ?, ?, ?)", *row)

    def remove(self, path: str) -> None:
        self.contents.remove(path)
        self._change("DELETE FROM artifacts WHERE path = ?", os.fsencode(path))

    def put_project(self, root: str, identity: str) -> None:
        if self.projects.get(root) != identity:
            self.projects[root] = identity
            self._change("REPLACE INTO projects VALUES (?, ?)", os.fsencode(root), identity)

    def remove_project(self, root: str) -> None:
        del self.projects[root]
        self._change("DELETE FROM projects WHERE root = ?", os.fsencode(root))

    def commit(self) -> None:
        with self._errors_as_os_errors():
            self._database.commit()

    def close(self) -> None:
        """Commits and unlocks. An empty record goes, and its folder too if that is empty."""
        with self._open_files:
            self.commit()
            if self.artifacts and not self._has_failed:
                self.contents.version = self._version()
            elif not self.artifacts:
                # Still under the lock, or the next build might already be using it.
                with suppress(OSError, sqlite3.Error):
                    self._database.execute("PRAGMA journal_mode = OFF")  # Lets go of the journal.
                    with suppress(FileNotFoundError):
                        os.remove(f"{self.path}-journal")
                    os.remove(self.path)
                    os.rmdir(os.path.dirname(self.path))

    def _change(self, statement: str, *values: object) -> None:
        with self._errors_as_os_errors():
            self._database.execute(statement, values)

    def _try_to_open(self) -> bool:
        """Locks and loads the record, unless another build holds it or has just removed it."""
        # What fails to lock is closed, or two that wait would each keep the other out.
        with ExitStack() as files, self._errors_as_os_errors():
            self._descriptor = descriptor = self._create()
            files.callback(os.close, descriptor)  # Last, since that would release SQLite's lock.
            try:
                self._database = sqlite3.connect(self.path, timeout=0)
                files.callback(self._database.close)
                self._lock_and_load()
            except sqlite3.DatabaseError as error:
                code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
                if code == sqlite3.SQLITE_BUSY or not self._is_in_place(descriptor):
                    return False
                if code not in _DAMAGE:
                    raise
                files.close()
                os.remove(self.path)
                return self._try_to_open()
            if not self._is_in_place(descriptor):
                return False
            self._open_files = files.pop_all()
        return True

    def _create(self, attempts: int = 20) -> int:
        """Opens the file, made if need be. Another build may be removing its folder just now."""
        try:
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            return os.open(self.path, os.O_RDONLY | os.O_CREAT, 0o644)
        except (FileExistsError, FileNotFoundError):
            if attempts == 1:
                raise
            return self._create(attempts - 1)

    def _is_in_place(self, descriptor: int) -> bool:
        try:
            return os.path.samestat(os.fstat(descriptor), os.stat(self.path))
        except FileNotFoundError:
            return False

    def _lock_and_load(self) -> None:
        self._database.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF;"
            f"BEGIN EXCLUSIVE; {_SCHEMA}; COMMIT;"
        )
        if self.contents.version != self._version():
            self.contents = self._load()
        self.contents.version = None  # Until it is closed, the file may lag behind.

    def _load(self) -> Contents:
        contents = Contents()
        rows = self._database.execute(
            "SELECT CAST(path AS BLOB), CAST(source AS BLOB), made_from, siblings, stamp, digest,"
            " by_request FROM artifacts"
        )
        for row in rows:
            contents.add(OutputFile(os.fsdecode(row[0]), os.fsdecode(row[1]), *row[2:]))
        rows = self._database.execute("SELECT CAST(root AS BLOB), inode FROM projects")
        contents.projects = {os.fsdecode(root): identity for root, identity in rows}
        return contents

    def _version(self) -> object:
        """What any write changes. A stamp can miss a quick one, but SQLite's header counts each."""
        os.lseek(self._descriptor, 0, os.SEEK_SET)
        return stamp(os.fstat(self._descriptor)), os.read(self._descriptor, _HEADER_BYTES)

    @contextmanager
    def _errors_as_os_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            self._has_failed = True
            raise OSError(errno.EIO, str(error), self.path) from None
