"""Leads the paths of a database into the project, when it was written for another place.

A checkout gets copied or moved, mounted in a container, or reached through a link. Taken as they
are, its database's paths would then name nothing, or the headers of another checkout.
"""

import os
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ptxbuild.core.base.paths import is_really_within, upwards_from
from ptxbuild.core.config.database_entries import Entry

_ENOUGH_ENTRIES = 200  # To tell where a project was.


class Relocation(NamedTuple):
    """A project's root, and the folder that its database has in place of that."""

    root: str
    written_root: str
    kept: str | None = None  # A build folder that is still there, with its generated files.

    def here(self, path: str) -> str:
        if self.root != self.written_root:
            for each in (path, os.path.normpath(path)):
                if _is_below(each, self.written_root) and not _is_below(each, self.kept):
                    return self.root + each.removeprefix(self.written_root)
        return path


def find_relocation(database: str, entries: Sequence[Entry], root: str) -> Relocation:
    paths = [path for entry in entries for path in (entry.file, entry.directory)]
    if any(_is_below(path, root) for path in paths):
        return Relocation(root, root)
    real_root = os.path.realpath(root)
    if inside := next((path for path in paths if is_really_within(path, root)), None):
        names = (each for each in upwards_from(inside) if os.path.realpath(each) == real_root)
        return Relocation(root, next(names, root))
    # A database that lies elsewhere may well be about other files, with the same names.
    ours = entries[:_ENOUGH_ENTRIES] if _is_below(database, root) else ()
    if not (votes := Counter(filter(None, (_former_root(each.file, root) for each in ours)))):
        return Relocation(root, root)
    [(former, _)] = votes.most_common(1)
    home = os.path.dirname(os.path.realpath(database))
    return Relocation(root, former, home if home.startswith(former + os.sep) else None)


def _former_root(file: str, root: str) -> str | None:
    """The outermost folder from which the file's path also leads to one in the project."""
    file = os.path.normpath(file)
    _, *folders = reversed(list(upwards_from(os.path.dirname(file))))
    return next((each for each in folders if os.path.isfile(root + file.removeprefix(each))), None)


def _is_below(path: str, folder: str | None) -> bool:
    """Whether it is the folder or lies in it, going by their names."""
    return folder is not None and (path + os.sep).startswith(os.path.join(folder, ""))
