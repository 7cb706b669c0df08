"""The files besides a source and its headers that decide what is made of it."""

import os
from collections.abc import Iterator
from pathlib import PurePath

from ptxbuild.core.project import Project
from ptxbuild.core.settings import SETTINGS_FILES


def settings_and_libraries(project: Project) -> Iterator[str]:
    yield from filter(None, [project.settings_path])
    for section in project.sections:
        yield from section.link or ()


def settings_places(folder: str) -> Iterator[str]:
    """Where the settings for a folder's files are sought, whether or not any are there."""
    for each in (PurePath(folder), *PurePath(folder).parents):
        yield from (os.path.join(each, name) for name in SETTINGS_FILES)
