"""A view of the file system in which some files have other text. It is made of links."""

import os
from contextlib import suppress
from typing import NamedTuple

from ptxbuild.core.base import source
from ptxbuild.core.base.paths import upwards_from


class Overlay(NamedTuple):
    """Unsaved texts, and the paths by which a compiler may come to them."""

    texts: tuple[tuple[str, str], ...] = ()  # By real path.
    include_paths: tuple[str, ...] = ()  # On these, no `..` or link leads out of the view.

    def write(self, top: str) -> None:
        """Makes the new folder `top`, which then stands for the root of the file system."""
        texts = dict(self.texts)
        homes = {os.path.dirname(path) for path in (*texts, *self.include_paths)}
        real = {os.path.realpath(folder) for home in homes for folder in upwards_from(home)}
        # Only these are written in, and none of them is a link.
        folders = {each for folder in real for each in upwards_from(folder)}
        for folder in sorted(folders):
            os.mkdir(top + folder)
            for entry in _entries(folder):
                if entry.path not in folders and entry.path not in texts:
                    target = top + os.path.realpath(entry) if entry.is_symlink() else entry.path
                    os.symlink(target, top + entry.path)
        for path, text in texts.items():
            with open(top + path, "xb") as file:
                file.write(source.encode(text))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return list(entries)
    return []
