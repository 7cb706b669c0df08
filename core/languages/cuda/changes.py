"""Whether files may have been different at any moment since a given time.

It goes by `ctime`, which no program can set back, so it also sees a change that was undone.
"""

import os
from collections.abc import Iterable
from functools import cache

from ptxbuild.core.base.fingerprints import has_changed_since


class _ReplacedError(Exception):
    """A name on the way to a file may have led elsewhere."""


def any_changed_since(paths: Iterable[str], time_ns: int) -> bool:
    """Whether a file changed, came or went, or a folder or link on the way to it did."""

    @cache
    def resolve(path: str) -> str | None:
        parent, name = os.path.split(path)
        if parent == path:
            return path
        folder = resolve(parent)
        if folder is None or name in ("", os.curdir):
            return folder
        if name == os.pardir:
            return os.path.dirname(folder)
        entry = os.path.join(folder, name)
        exists = os.path.lexists(entry)
        target = os.readlink(entry) if exists and os.path.islink(entry) else None
        # Giving a name to something else changes the time of both that and the folder.
        if has_changed_since(folder, time_ns) and has_changed_since(entry, time_ns):
            raise _ReplacedError
        if target:
            return resolve(os.path.join(folder, target))
        return entry if exists else None

    try:
        return any(has_changed_since(real, time_ns) for real in map(resolve, paths) if real)
    except (_ReplacedError, OSError, RecursionError):  # The last is for links in a circle.
        return True
