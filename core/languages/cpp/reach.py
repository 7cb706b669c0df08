"""The headers that a source may read, given its settings."""

import os

from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.cpp.includes import IncludeGraph, Reach
from ptxbuild.core.cpp.lexing import mentioned_headers


def source_reach(
    graph: IncludeGraph, path: str, settings: FileSettings, text: str | None = None
) -> Reach:
    """Where a source's forced includes and its own lead. Without `text`, the graph reads it."""
    forced = (os.path.join(settings.root, each) for each in settings.cuda.pre_included_files)
    own = graph.mentions_of(path) if text is None else mentioned_headers(text)
    return graph.reach(path, [*((each, True) for each in forced), *own], include_folders(settings))


def include_folders(settings: FileSettings) -> tuple[str, ...]:
    """The folders in which the settings have headers sought, as absolute paths."""
    paths = (os.path.join(settings.root, folder) for folder in settings.cuda.folders)
    return tuple(map(os.path.normpath, paths))
