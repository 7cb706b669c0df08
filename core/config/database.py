"""A project's `compile_commands.json`, read only as far as it is asked about."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from ptxbuild.core.base import source
from ptxbuild.core.base.fingerprints import settled_stamp
from ptxbuild.core.config.errors import SettingsError

if TYPE_CHECKING:
    from ptxbuild.core.config.command_reader import Command
    from ptxbuild.core.config.database_entries import Entry
    from ptxbuild.core.config.neighbours import Neighbours
    from ptxbuild.core.config.relocation import Relocation

DATABASE_NAME = "compile_commands.json"
BUILD_FOLDER = "build"

# Gives the JSON value that is known for a key, or else makes it and keeps it.
ParseCache = Callable[[str, Callable[[], Any]], Any]

_LARGE_BYTES = 500_000  # A smaller database is read as quickly as it is recalled.
_BEFORE_OWN_FILES = ("-c", "-o", "-MT", "-MF")
# Not `cuda` alone: plain C++ has the toolkit's folders and libraries in its commands too.
_SIGN_OF_KERNELS = r"""\.(?:cu|hip)\b|nvcc|-x[\s=",]*cu"""


class Listing(NamedTuple):
    """What a database says about one file."""

    entry: "Entry"
    command: "Command"
    is_borrowed: bool  # The entry is a neighbour's.
    passed_over: "tuple[Entry, ...]"  # Later entries for the same file, with other options.


class _Contents(NamedTuple):
    """What came of reading a database, in a form that outlasts being stored as JSON."""

    entries: Sequence[Sequence[Any]]
    mentions_kernels: bool
    fault: tuple[int, str] | None = None  # A line and its message.


class Database:
    """The compile commands of the project at `root`, as they were when first asked for.

    Any question may raise SettingsError.
    """

    def __init__(self, path: str, root: str, parse_cache: ParseCache | None = None) -> None:
        self.path = path
        self._root = root
        self._parse_cache = parse_cache or _in_process
        # The database and each file of options read so far, with its stamp from just before.
        self.stamps: dict[str, str | None] = {}
        self._real_folder = cache(os.path.realpath)
        self._options_file = cache(self._read)
        self._commands: dict[tuple[str, ...], Command] = {}
        self._neighbours = cache(self._listed_in)
        self.listing = cache(self._listing)

    @cached_property
    def tables(self) -> frozenset[str]:
        """Its languages, by their tables. A broken database without a word of any has none."""
        listed = self._entries.values() if self._contents.mentions_kernels else ()
        return frozenset(entries[0].table for entries in listed)

    @property
    def files(self) -> list[str]:
        """The files that it compiles as CUDA or HIP."""
        return list(self._entries)

    @cached_property
    def relocation(self) -> "Relocation":
        from ptxbuild.core.config.relocation import find_relocation  # Not for a project of IR.

        return find_relocation(self.path, self._written_entries, self._root)

    def lists(self, path: str) -> bool:
        return self._key(path) in self._entries

    def _listing(self, path: str, table: str) -> Listing | None:
        """The file's own command, or that of its nearest neighbour in the language, if any."""
        key = self._key(path)
        if not (self._entries and table in self.tables):
            return None
        if key not in self._entries:
            if (nearest := os.path.realpath(key)) not in self._entries:
                nearest = self._neighbours(table).nearest(key)
            return self._listed(nearest)._replace(is_borrowed=True)
        return self._listed(key)

    def _listed_in(self, table: str) -> "Neighbours":
        from ptxbuild.core.config.neighbours import Neighbours  # Not for a project of IR.

        return Neighbours(file for file, each in self._entries.items() if each[0].table == table)

    def _listed(self, key: str) -> Listing:
        """The first entry, with the architectures of the others that differ in nothing else."""
        first, *others = self._entries[key]
        command, passed_over = self._translate(first), []
        for entry in others:
            if (other := self._translate(entry)).cuda == command.cuda:
                command = command._replace(archs=tuple(dict.fromkeys(command.archs + other.archs)))
            else:
                passed_over.append(entry)
        return Listing(first, command, False, tuple(passed_over))

    def _translate(self, entry: "Entry") -> "Command":
        from ptxbuild.core.config.command_reader import read_command  # Not for a project of IR.
        from ptxbuild.core.config.command_words import CommandError, split_command

        def locate(name: str) -> str:
            return self.relocation.here(os.path.join(entry.directory, name))

        def read_file(name: str) -> str:
            return self._options_file(locate(name))

        command = entry.command
        try:
            words = split_command(command) if isinstance(command, str) else command
            key = entry.table, entry.directory, *_without_own_files(words)
            if key not in self._commands:
                self._commands[key] = read_command(
                    words, locate, self._root, read_file, entry.table
                )
            return self._commands[key]
        except (CommandError, ValueError) as error:
            cause = str(error)
        except OSError as error:
            cause = f"its options in `{error.filename}` cannot be read: {error.strerror}"
        name = os.path.basename(entry.file)
        raise SettingsError(self.path, entry.line, f"in the command for `{name}`, {cause}")

    @cached_property
    def _entries(self) -> "dict[str, list[Entry]]":
        by_file: dict[str, list[Entry]] = {}
        for entry in self._written_entries:
            file = self.relocation.here(entry.file)
            by_file.setdefault(self._key(file), []).append(entry._replace(file=file))
        return by_file

    @cached_property
    def _written_entries(self) -> "list[Entry]":
        from ptxbuild.core.config.database_entries import Entry

        if fault := self._contents.fault:
            raise SettingsError(self.path, *fault)
        return list(map(Entry._make, self._contents.entries))

    @cached_property
    def _contents(self) -> _Contents:
        stamp = self.stamps[self.path] = settled_stamp(self.path)
        try:
            if stamp and os.path.getsize(self.path) > _LARGE_BYTES:
                return _Contents(*self._parse_cache(f"{self.path} {stamp}", self._parse))
            return self._parse()
        except OSError as error:
            raise SettingsError(self.path, 1, f"cannot be read: {error.strerror}") from None

    def _parse(self) -> _Contents:
        from ptxbuild.core.config.database_entries import gpu_entries

        text = self._read(self.path)
        try:
            entries = gpu_entries(self.path, text)
        except SettingsError as error:
            mentions_kernels = bool(re.search(_SIGN_OF_KERNELS, text))
            return _Contents([], mentions_kernels, (error.line, error.message))
        return _Contents(entries, bool(entries))

    def _key(self, path: str) -> str:
        """A path that is the same however a file's folder is reached."""
        folder, name = os.path.split(path)
        return os.path.join(self._real_folder(folder), name)

    def _read(self, path: str) -> str:
        self.stamps.setdefault(path, settled_stamp(path))
        return source.decode_verbatim(source.read_bytes(path))


def database_places(root: str) -> list[str]:
    """Where a project's database is sought, unless one is named."""
    return [os.path.join(root, DATABASE_NAME), os.path.join(root, BUILD_FOLDER, DATABASE_NAME)]


def find_database(root: str, parse_cache: ParseCache | None) -> Database | None:
    """The one in the root, unless it has no commands for a GPU and `build/` has another."""
    places = filter(os.path.exists, database_places(root))
    found = [Database(each, root, parse_cache) for each in places]
    with suppress(SettingsError):  # It is raised again when the database is used.
        if len(found) > 1 and not found[0].tables:
            found[1].stamps |= found[0].stamps  # An edit of the first may bring it back.
            return found[1]
    return next(iter(found), None)


def database_advice(root: str) -> str:
    """The first of the remedies for a missing header, if CMake could write a database."""
    is_cmake = os.path.exists(os.path.join(root, "CMakeLists.txt"))
    if is_cmake and not any(map(os.path.exists, database_places(root))):
        return f"run `cmake -B {BUILD_FOLDER} -DCMAKE_EXPORT_COMPILE_COMMANDS=ON`, "
    return ""


def named_database(path: str) -> str:
    """The file that a user means, who may name its folder."""
    is_folder = os.path.isdir(path) or not (os.path.exists(path) or path.endswith(".json"))
    return os.path.join(path, DATABASE_NAME) if is_folder else path


def _without_own_files(words: Sequence[str]) -> Iterator[str]:
    """The words that a command shares with those for other sources of its target."""
    for before, word in pairwise(["", *words]):
        if before not in _BEFORE_OWN_FILES or word.startswith(("-", "@")):
            yield word


def _in_process(key: str, make: Callable[[], Any]) -> Any:
    """A `ParseCache` for a process that lives long."""
    if not (slot := _slot(key)):
        slot.append(make())
    return slot[0]


@lru_cache(maxsize=4)
def _slot(_key: str) -> list[Any]:
    return []
