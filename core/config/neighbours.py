"""Chooses the listed file whose compile command an unlisted one borrows."""

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from ptxbuild.core.base.paths import upwards_from


class Neighbours:
    """Files by their absolute paths, of which there must be one at least."""

    def __init__(self, files: Iterable[str]) -> None:
        # By each folder above them, once with the stem of their names and once with None.
        self._below: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)
        for file in files:
            for folder in upwards_from(os.path.dirname(file)):
                self._below[folder, _stem(file)].append(file)
                self._below[folder, None].append(file)
        self._by_beginning = cache(self._index)

    def nearest(self, path: str) -> str:
        """By shared folders, then the same stem, the fewest folders, and how its name begins."""
        folders, stems = upwards_from(os.path.dirname(path)), (_stem(path), None)
        group = next((f, stem) for f in folders for stem in stems if (f, stem) in self._below)
        files = self._by_beginning(group)
        return next(files[each] for each in _beginnings(path) if each in files)

    def _index(self, group: tuple[str, str | None]) -> dict[str, str]:
        """The first of a group's topmost files for each beginning of a name."""
        depth = min(each.count(os.sep) for each in self._below[group])
        topmost = (each for each in reversed(self._below[group]) if each.count(os.sep) == depth)
        return {beginning: file for file in topmost for beginning in _beginnings(file)}


def _stem(path: str) -> str:
    return os.path.basename(path).partition(".")[0]


def _beginnings(path: str) -> list[str]:
    """Those of its name, from the whole to the empty one."""
    name = os.path.basename(path)
    return [name[:length] for length in range(len(name), -1, -1)]
