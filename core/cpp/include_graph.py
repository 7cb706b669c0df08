"""Which files a source includes, told from their text alone. Conditions count as true."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache

from ptxbuild.core.base import source
from ptxbuild.core.cpp.lexing import mentioned_headers, without_comments

_BY_MACRO = re.compile(r"#[ \t]*include[ \t]+[A-Za-z_]")

Folders = tuple[str, ...]


class IncludeGraph:
    """The `#include` lines of the files on disk, each read once. Paths are absolute."""

    def __init__(self) -> None:
        self._text = cache(_text)
        self._mentions = cache(lambda path: set(mentioned_headers(self._text(path))))
        self._find = cache(_find)
        self.real = cache(os.path.realpath)
        self.has_computed_name = cache(self._has_computed_name)
        self.named_by = cache(self._named_by)

    def reached(self, starts: Iterable[str], folders: Folders) -> set[str]:
        """The files and all that they include, each by the path that led to it."""
        found: dict[tuple[str, str], str] = {}
        waiting = list(starts)
        while waiting:
            folder, name = os.path.split(path := waiting.pop())
            if (key := (self.real(folder), name)) not in found:  # `..` can lead in circles.
                found[key] = path
                waiting += self.named_by(path, folders)
        return set(found.values())

    def _named_by(self, path: str, folders: Folders) -> list[str]:
        """Every file that one of a file's names could stand for, as `#include_next` may."""
        return list(self._places(path, self._mentions(path), folders))

    def named_in_code(self, path: str, folders: Folders) -> list[str]:
        """The same, without the names in comments. That takes much longer."""
        mentions = mentioned_headers(without_comments(self._text(path)))
        return list(self._places(path, mentions, folders))

    def _has_computed_name(self, path: str) -> bool:
        """Whether a macro names one of its headers, which could then be any."""
        return bool(_BY_MACRO.search(self._text(path)))

    def _places(
        self, path: str, mentions: Iterable[tuple[str, bool]], folders: Folders
    ) -> Iterator[str]:
        for name, is_quoted in mentions:
            beside = self._find((os.path.dirname(path),), name) if is_quoted else []
            yield from beside or self._find(folders, name)


def _find(folders: Folders, name: str) -> list[str]:
    return list(filter(os.path.isfile, (os.path.join(folder, name) for folder in folders)))


def _text(path: str) -> str:
    try:
        return source.decode(source.read_bytes(path))
    except OSError:
        return ""
