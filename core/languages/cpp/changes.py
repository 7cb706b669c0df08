"""Whether files may have been different at any moment since a given time.

It goes by `ctime`, which no program can set back, so it also sees a change that was undone.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from ptxbuild.core.base.fingerprints import has_changed_since


def any_changed_since(paths: Iterable[str], time_ns: int) -> bool:
    """Whether a file changed, came or went, or a folder or link on the way to it did."""

    entries: defaultdict[str, list[str]] = defaultdict(list)  # Those on the way, by their folders.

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
        entries[folder].append(entry := os.path.join(folder, name))
        exists = os.path.lexists(entry)
        target = os.readlink(entry) if exists and os.path.islink(entry) else None
        if target:
            return resolve(os.path.join(folder, target))
        return entry if exists else None

    try:
        files = set(filter(None, map(resolve, paths)))
    except (OSError, RecursionError):  # The last is for links in a circle.
        return True
    # Giving a name to something else changes the time of both that and the folder.
    changed_folders = (folder for folder in entries if has_changed_since(folder, time_ns))
    suspects = [*files, *(entry for folder in changed_folders for entry in entries[folder])]
    return any(has_changed_since(path, time_ns) for path in suspects)
