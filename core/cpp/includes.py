"""Where `#include` lines may lead, going by the text alone. Conditions are not evaluated."""

import os
import time
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.fingerprints import settled_stamp
from ptxbuild.core.base.source import saved_text
from ptxbuild.core.cpp.lexing import include_lines, mentioned_headers

Mention = tuple[str, bool]  # A header's name, and whether it is in quotes.
Folders = tuple[str, ...]


class Reach(NamedTuple):
    """The headers that a text may read, directly or not. Paths are absolute."""

    places: list[str]  # Where they are or could be, spelt as the preprocessor would.
    found: dict[str, str]  # The real path of the file at each place that has one.


class IncludeGraph:
    """Follows includes, and remembers what it saw. `texts`, by real path, stand in for files."""

    def __init__(self, texts: Mapping[str, str] | None = None) -> None:
        self._texts = texts or {}
        self._file_at = cache(self._find_file)
        self._sought_by = cache(self._seek)

    def reach(self, path: str, mentions: Iterable[Mention], folders: Folders) -> Reach:
        """Where the headers that are named in the file at `path` lead."""
        return self._walk(_places(path, mentions, folders), folders)

    def lines_to(self, path: str, text: str, folders: Folders) -> dict[str, Span]:
        """For each header's real path, the `#include` that names it, or else the first to it."""
        direct: dict[str, Span] = {}
        indirect: dict[str, Span] = {}
        for mention, span in reversed(list(include_lines(text))):
            places = _places(path, [mention], folders)
            direct |= dict.fromkeys(filter(None, map(self._file_at, places)), span)
            indirect |= dict.fromkeys(self._walk(places, folders).found.values(), span)
        return indirect | direct

    def text_of(self, path: str) -> str:
        text = self._texts.get(self._file_at(path) or "")
        return saved_text(path) if text is None else text

    def mentions_of(self, path: str) -> list[Mention]:
        text = self._texts.get(self._file_at(path) or "")
        return mentions_in(path) if text is None else list(mentioned_headers(text))

    def _walk(self, first: list[str], folders: Folders) -> Reach:
        places, found = dict.fromkeys(first), {}
        waiting, visited = list(places), set()
        while waiting:
            if (real := self._file_at(place := waiting.pop())) is None:
                continue
            found[place] = real
            if real not in visited:  # `..` can lead in circles.
                visited.add(real)
                new = [each for each in self._sought_by(place, folders) if each not in places]
                places |= dict.fromkeys(new)
                waiting += new
        return Reach(list(places), found)

    def _find_file(self, place: str) -> str | None:
        if os.path.isfile(place):
            return os.path.realpath(place)
        plain = os.path.normpath(place)  # That of a file which was never saved.
        return plain if plain in self._texts else None

    def _seek(self, file: str, folders: Folders) -> list[str]:
        return _places(file, self.mentions_of(file), folders)


def mentions_in(path: str) -> list[Mention]:
    """The headers that a file on disk names."""
    return _read_mentions(path, settled_stamp(path) or time.time_ns())


def is_saved(path: str, text: str) -> bool:
    """Whether the file has that text, in which a blank may stand for a byte-order mark."""
    saved = saved_text(path)
    return text in (saved, f" {saved}") and os.path.isfile(path)


def _places(file: str, mentions: Iterable[Mention], folders: Folders) -> list[str]:
    beside = (os.path.dirname(file), *folders)
    return [
        os.path.join(home, name)
        for name, is_quoted in mentions
        for home in (beside if is_quoted else folders)
    ]


@lru_cache(maxsize=4096)
def _read_mentions(path: str, _version: object) -> list[Mention]:
    return list(mentioned_headers(saved_text(path)))
