"""Which files decided a compilation: those that were read, and those that would have been."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from threading import Lock
from typing import NamedTuple

from ptxbuild.core.base import source
from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.base.source import saved_text
from ptxbuild.core.cpp.includes import mentions_in
from ptxbuild.core.cpp.lexing import asks_for_computed_header, headers_for_macros, mentioned_headers
from ptxbuild.core.languages.cpp.changes import any_changed_since
from ptxbuild.core.tools.nvcc.nvcc import Preprocessed
from ptxbuild.core.tools.nvcc.paths import Roots, is_installed

_UNREADABLE = "unreadable"


REMEMBERED_SEARCHES = 8  # For one source.


class Search(NamedTuple):
    """The headers that were read, and where a new file could change that. Paths are portable."""

    read: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    beside: tuple[str, ...] = ()  # Where a name in quotes is sought first: beside the file with it.

    def packed(self) -> str:
        return "\0\0".join("\0".join(paths) for paths in self)

    def added_to(self, earlier: Sequence[str]) -> list[str]:
        """The packed searches to remember, this one first."""
        return list(dict.fromkeys([self.packed(), *earlier]))[:REMEMBERED_SEARCHES]

    def places(self) -> list[str]:
        """Every path at which a header may have been sought."""
        in_folders = (os.path.join(folder, name) for folder in self.folders for name in self.names)
        return [*in_folders, *self.beside]


@lru_cache(maxsize=64)  # Many sources search alike.
def unpack_search(packed: str) -> Search | None:
    fields = [tuple(field.split("\0")) if field else () for field in packed.split("\0\0")]
    return Search(*fields) if len(fields) == len(Search._fields) else None


class HeaderFiles:
    """The files on disk, each looked at once. Make a new one to see later changes."""

    def __init__(self, roots: Roots) -> None:
        self._roots = roots
        self._turn = Lock()  # Or each thread would look at the same files at once.
        self._known_fingerprint = cache(self._fingerprint)
        self._digest = cache(self._read_digest)
        self._findings = cache(self._look_in_folders)

    def fingerprint(self, search: Search) -> str:
        """A value that changes whenever the same search could give the compiler other text."""
        with self._turn:
            return self._known_fingerprint(search)

    def _fingerprint(self, search: Search) -> str:
        return digest(
            search.packed(),
            " ".join(map(self._digest, search.read)),
            " ".join(self._findings(search.folders, name) for name in search.names),
            " ".join(map(self._look_at, search.beside)),
            self._ages_of_copies(search.read),
        )

    def fingerprint_as_read(self, search: Search, started_ns: int) -> str | None:
        """The fingerprint as it was for a preprocessor that started then. None if in doubt."""
        if _UNREADABLE in map(self._digest, search.read):
            return None
        fingerprint = self.fingerprint(search)
        paths = map(self._roots.absolute, [*search.read, *search.places()])
        return None if any_changed_since(paths, started_ns) else fingerprint

    def with_copies(self, search: Search) -> Search:
        """Counts as read the headers that `#pragma once` may have passed over as copies."""
        digests, paths = (
            set(map(self._digest, search.read)),
            set(map(os.path.normpath, search.read)),
        )
        copies = {
            place
            for place in search.places()
            if not is_installed(place)
            and self._look_at(place) in digests
            and os.path.normpath(place) not in paths
        }
        return search._replace(read=tuple(sorted({*search.read, *copies})))

    def _read_digest(self, portable: str) -> str:
        try:
            return digest(source.read_bytes(self._roots.absolute(portable)))
        except OSError:
            return _UNREADABLE

    def _look_in_folders(self, folders: tuple[str, ...], name: str) -> str:
        places = [name] if name.startswith("/") else (folder + name for folder in folders)
        return "".join(map(self._look_at, places))

    def _look_at(self, portable: str) -> str:
        """What is at a place. Its text counts, since a copy of another header is not listed."""
        if not os.access(self._roots.absolute(portable), os.F_OK):
            return "-"
        return "+" if is_installed(portable) else self._digest(portable)

    def _ages_of_copies(self, read: Sequence[str]) -> list[int]:
        """Which equal headers are of the same second. gcc takes only those for one file."""
        own = [path for path in read if not is_installed(path)]
        counts = Counter(map(self._digest, own))
        first: dict[tuple[str, int | None], int] = {}
        return [
            first.setdefault(
                (self._digest(path), _modified_second(self._roots.absolute(path))), index
            )
            for index, path in enumerate(own)
            if counts[self._digest(path)] > 1
        ]


def trace_search(
    path: str, text: str, read: Preprocessed, roots: Roots
) -> tuple[Search, str | None]:
    """The search that a run of the preprocessor made, and its fingerprint unless in doubt.

    `path` and `text` are the source's. The text has the defines and options too.
    """
    headers, folders = read.headers, read.folders
    mentions = {path: list(mentioned_headers(text))}
    mentions |= {header: mentions_in(roots.absolute(header)) for header in headers}
    names = {name for found in mentions.values() for name, _ in found}
    beside = {
        os.path.join(os.path.dirname(file), name)
        for file, found in mentions.items()
        for name, is_quoted in found
        if is_quoted
    }
    # A macro named the rest, in some file that we cannot tell.
    explained = beside | {os.path.join(folder, name) for folder in folders for name in names}
    unexplained = set(headers) - explained
    computed = set(_names_below(unexplained, [*folders, os.path.dirname(path)]))
    # A macro may also have asked `__has_include` about a file that is not there.
    own = [text, *(saved_text(roots.absolute(each)) for each in headers if not is_installed(each))]
    computed.update(name for each in own for name in headers_for_macros(each))
    homes = {os.path.dirname(file) for file in mentions if not is_installed(file)}
    beside |= {os.path.join(home, name) for home in homes for name in computed}
    files, fields = HeaderFiles(roots), (headers, folders, names | computed, beside)
    search = files.with_copies(Search(*(tuple(sorted(each)) for each in fields)))
    if any(map(asks_for_computed_header, own)):
        return search, None
    return search, files.fingerprint_as_read(search, read.started_ns)


def _names_below(paths: Iterable[str], folders: Sequence[str]) -> Iterable[str]:
    prefixes = [os.path.join(folder, "") for folder in folders]
    below = (
        path.removeprefix(each) for path in paths for each in prefixes if path.startswith(each)
    )
    return (name for name in below if not name.startswith(("/", "<")))


def _modified_second(path: str) -> int | None:
    try:
        return os.stat(path).st_mtime_ns // 1_000_000_000
    except OSError:
        return None
