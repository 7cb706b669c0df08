"""One file as it was at a revision, ready to compile."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ptxbuild.core.config.inputs import Source
from ptxbuild.core.config.options import Options
from ptxbuild.core.config.settings import Projects
from ptxbuild.core.file_settings import file_settings
from ptxbuild.core.revisions.git import GitError, Repository
from ptxbuild.core.revisions.snapshot import open_snapshot


@contextmanager
def source_at(
    revision: str, path: str, command_line: Options, start_folders: Sequence[str]
) -> Iterator[Source]:
    """The file with that revision's headers and settings, which last until the block ends.

    `start_folders` are as `Projects` takes them. Raises GitError, SettingsError or OSError.
    """
    with open_snapshot(Repository(os.path.dirname(path)), revision) as snapshot:
        if not snapshot.has(path):
            raise GitError(f"`{os.path.basename(path)}` is not in {revision}")
        place = snapshot.place(path)
        project = Projects(*map(snapshot.place, start_folders or [snapshot.top])).of_file(place)
        yield snapshot.source(path, file_settings(place, project, command_line))
