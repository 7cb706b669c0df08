"""Tells which changes on disk may bear on a check."""

import os
import tempfile
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum, auto

from lsprotocol import types

from ptxbuild.core.config.errors import SettingsError
from ptxbuild.core.config.finding import STEERING_FILES, is_output
from ptxbuild.core.config.project import RECORD_NAME
from ptxbuild.core.config.settings import Projects
from ptxbuild.core.registry import includers_of, language_of, source_language
from ptxbuild.core.runtime.local_cache import CACHE_NAME, default_folder
from ptxbuild.core.runtime.programs import SCRATCH_PREFIX

Change = tuple[str, types.FileChangeType]


class Bearing(IntEnum):
    """What a change may alter, from the least to the most."""

    NOTHING = auto()
    DIAGNOSTICS = auto()
    SOURCES = auto()  # There may now be fewer of them.


def bearing_of(
    changes: Iterable[Change], folders: Sequence[str], inputs: Collection[str]
) -> Bearing:
    """The most that the changes may alter. The real paths in `inputs` count under any name."""
    projects = Projects(*folders)
    own = _own_prefixes(folders)

    def bearing(path: str, kind: types.FileChangeType) -> Bearing:
        real, is_gone = os.path.realpath(path), kind == types.FileChangeType.Deleted
        if ".git" in path.split(os.sep) or real.startswith(own):
            return Bearing.NOTHING
        if os.path.basename(path) in STEERING_FILES:
            return Bearing.SOURCES
        # A folder that is moved has no events for its files, and what is gone may have been one.
        may_be_folder = is_gone or (kind == types.FileChangeType.Created and os.path.isdir(path))
        may_be_read = may_be_folder or _has_our_suffix(path)
        if real in inputs or (may_be_read and not _is_written_by_builds(path, projects)):
            return Bearing.SOURCES if is_gone else Bearing.DIAGNOSTICS
        return Bearing.NOTHING

    return max((bearing(*each) for each in changes), default=Bearing.NOTHING)


def _own_prefixes(folders: Sequence[str]) -> tuple[str, ...]:
    """How the real paths start that a check itself writes to. Each would start the next check."""
    places = (default_folder(), CACHE_NAME), (tempfile.gettempdir(), SCRATCH_PREFIX)
    prefixes = (os.path.join(os.path.realpath(folder), name) for folder, name in places)
    real_folders = list(map(os.path.realpath, folders))
    return tuple(each for each in prefixes if not any(f.startswith(each) for f in real_folders))


def _has_our_suffix(path: str) -> bool:
    return bool(language_of(path) or includers_of(path) or source_language(path).has_headers)


def _is_written_by_builds(path: str, projects: Projects) -> bool:
    if _has_our_suffix(path) and source_language(path).is_built:
        return False
    try:
        is_artifact = is_output(os.path.join(path, ""), projects.of_file(path))
    except SettingsError:
        return False
    return is_artifact or os.path.basename(path).startswith(RECORD_NAME)
