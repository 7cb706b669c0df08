"""Tells which CUDA sources include a file, without running a compiler."""

import os
from collections.abc import Callable, Mapping
from functools import cache

from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.cpp.includes import IncludeGraph
from ptxbuild.core.cpp.lexing import include_lines, includes_by_macro
from ptxbuild.core.languages.cpp.reach import include_folders, source_reach
from ptxbuild.core.tools.nvcc.variables import may_environment_add_headers


class Includers:
    """The includes of sources, by the folders that `settings_for` gives each."""

    def __init__(
        self, settings_for: Callable[[str], FileSettings], texts: Mapping[str, str] | None
    ) -> None:
        self.graph = IncludeGraph(texts)
        self._settings_for = cache(settings_for)
        self._reached = cache(self._reach)
        self._includes_by_macro = cache(lambda path: includes_by_macro(self.graph.text_of(path)))

    def reached_by(self, source: str) -> set[str]:
        """The real paths of a source and of the headers that its text and settings lead to."""
        return set(self._reached(source).values())

    def of_header(self, header: str, sources: list[str]) -> list[str]:
        """The sources that may read the header. One that cannot be ruled out counts."""
        if may_environment_add_headers():
            return sources
        real = os.path.realpath(header)

        def may_read_it(source: str) -> bool:
            reached = self.reached_by(source)
            return real in reached or any(map(self._includes_by_macro, reached))

        return list(filter(may_read_it, sources))

    def included(self, files: list[str], sources: list[str]) -> set[str]:
        """The `files` that a source includes, itself or through its headers."""
        by_real_path = {os.path.realpath(file): file for file in files}
        names = set(map(os.path.basename, files))
        found: set[str] = set()
        for source in sources:
            reached = self._reached(source)
            if by_real_path.keys().isdisjoint(reached[p] for p in reached if p != source):
                continue
            for path in reached:  # That counts comments too, so look closer.
                if any(os.path.basename(name) in names for name, _ in self.graph.mentions_of(path)):
                    found |= self._named_in_code(path, source) - {reached[path]}
        return {file for real, file in by_real_path.items() if real in found}

    def _named_in_code(self, path: str, source: str) -> set[str]:
        text, folders = self.graph.text_of(path), include_folders(self._settings_for(source))
        names = {os.path.basename(name) for (name, _), _ in include_lines(text)}
        reached = self.graph.lines_to(path, text, folders)
        return {real for real in reached if os.path.basename(real) in names}

    def _reach(self, source: str) -> dict[str, str]:
        """The source and its headers, each with its real path."""
        found = source_reach(self.graph, source, self._settings_for(source)).found
        return {source: os.path.realpath(source), **found}
