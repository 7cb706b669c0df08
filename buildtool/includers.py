"""Tells which CUDA sources include a file, without running a compiler."""

import os
import re
from collections.abc import Callable
from functools import cache

from ptxbuild.core.config.inputs import include_folders, with_pre_includes
from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.cpp.includes import IncludeGraph, mentions_in, saved_text
from ptxbuild.core.cpp.lexing import include_lines

_SEARCH_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH")
_OPTION_VARIABLES = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")
_BY_MACRO = re.compile(r"#[ \t]*include[ \t]+[A-Za-z_]")


class Includers:
    """The includes of sources, by the folders that `settings_for` gives each."""

    def __init__(self, settings_for: Callable[[str], FileSettings]) -> None:
        self._settings_for = cache(settings_for)
        self._graph = IncludeGraph()
        self._reached = cache(self._reach)
        self._has_computed_name = cache(lambda path: bool(_BY_MACRO.search(saved_text(path))))

    def of_header(self, header: str, sources: list[str]) -> list[str]:
        """The sources that may read the header. One that cannot be ruled out counts."""
        if _may_environment_add_headers():
            return sources
        real = os.path.realpath(header)

        def may_read_it(source: str) -> bool:
            reached = self._reached(source).values()
            return real in reached or any(map(self._has_computed_name, reached))

        return list(filter(may_read_it, sources))

    def included(self, files: list[str], sources: list[str]) -> set[str]:
        """Those of the files that a source includes, itself or through its headers."""
        by_real_path = {os.path.realpath(file): file for file in files}
        names = set(map(os.path.basename, files))
        found: set[str] = set()
        for source in sources:
            reached = self._reached(source)
            if by_real_path.keys().isdisjoint(reached[p] for p in reached if p != source):
                continue
            for path in reached:  # That counts comments too, so look closer.
                if any(os.path.basename(name) in names for name, _ in mentions_in(path)):
                    found |= self._named_in_code(path, source) - {reached[path]}
        return {file for real, file in by_real_path.items() if real in found}

    def _named_in_code(self, path: str, source: str) -> set[str]:
        text, folders = saved_text(path), include_folders(self._settings_for(source))
        names = {os.path.basename(name) for (name, _), _ in include_lines(text)}
        reached = self._graph.lines_to(path, text, folders)
        return {real for real in reached if os.path.basename(real) in names}

    def _reach(self, source: str) -> dict[str, str]:
        """The source and its headers, each with its real path."""
        settings = self._settings_for(source)
        text = with_pre_includes(saved_text(source), settings)
        found = self._graph.reach(source, text, include_folders(settings)).found
        return {source: os.path.realpath(source), **found}


def _may_environment_add_headers() -> bool:
    options = " ".join(os.environ.get(name, "") for name in _OPTION_VARIABLES)
    has_paths = re.search(r"-I|-isystem|include|-optf|--options-file|@", options)
    return bool(has_paths) or any(map(os.environ.get, _SEARCH_VARIABLES))
