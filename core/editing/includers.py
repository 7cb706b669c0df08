"""Finds the source through which an open header is compiled."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.config.finding import project_files
from ptxbuild.core.config.inputs import Source, TextFile, gather_inputs, include_folders
from ptxbuild.core.config.project import FileSettings, Project
from ptxbuild.core.config.settings import Projects, SettingsError, settings_places
from ptxbuild.core.cpp.includes import IncludeGraph
from ptxbuild.core.cpp.lexing import has_device_code, kernel_names
from ptxbuild.core.file_settings import file_settings, is_unlisted
from ptxbuild.core.languages.compilation import HeaderUse
from ptxbuild.core.registry import Language, includers_of, source_language
from ptxbuild.core.workspace import Compilation, Workspace

_MOST_TRIED = 12
_MOST_COMPARED = 4  # Each costs a run of the compiler.


class Route(NamedTuple):
    """How a file comes to be compiled."""

    is_source: bool = False  # The project builds it.
    includer: str | None = None


class _Trial(NamedTuple):
    use: HeaderUse
    compilation: Compilation


class IncluderSearch:
    """One look for the includers of an open file. `follow` is told of each file that matters."""

    def __init__(
        self,
        file: Source,
        language: Language,
        folders: Sequence[str],
        workspace: Workspace,
        follow: Callable[[list[str]], None],
    ) -> None:
        self._file = file
        self._language = language
        self._folders = folders
        self._workspace = workspace
        self._follow = follow
        self._projects = Projects(*folders)
        self._graph = IncludeGraph(file.open_texts)

    def run(self, earlier: Route | None) -> tuple[Route, Compilation | None]:
        """The route, and the compilation if that is through an includer. `earlier` is preferred."""
        found = None
        if earlier:
            if earlier.includer is None:
                return earlier, None
            found = self._best(self._reaching([earlier.includer], self._file.path))
        path = self._file.path
        is_source = found is None and path in self._sources
        if not is_source or is_unlisted(path, self._projects.of_file(path)):
            found = found or self._search()
        if is_source and found is None:
            return Route(is_source=True), None
        includer = found and found.source.includer
        return Route(includer=includer.path if includer else None), found

    def _search(self) -> Compilation | None:
        opened = [each.path for each in self._file.open_files if not includers_of(each.path)]
        candidates = self._reaching(dict.fromkeys([*opened, *self._sources]), self._file.path)
        # An open file that is no source, and that another includes, is a header itself.
        headers = [p for p in opened if p not in self._sources and self._reaching(candidates, p)]
        ranked = sorted(set(candidates) - set(headers), key=self._rank)
        found = self._best([path for path in ranked if path in opened])
        found = found or self._best([path for path in ranked if path not in opened])
        if found is None:
            self._follow(self._sources)  # Any of them may come to include it.
        return found

    @cached_property
    def _sources(self) -> list[str]:
        """Those of the file's project and of the editor's folders."""
        paths: list[str] = []
        seen: set[str] = set()
        for folder in (os.path.dirname(self._file.path), *self._folders):
            with suppress(SettingsError, OSError):
                if (project := self._projects.of_folder(folder)).root not in seen:
                    seen.add(project.root)
                    paths += self._files_of(project, folder)
                    paths += project.database.files if project.database else []
        return [path for path in dict.fromkeys(paths) if source_language(path) is self._language]

    def _files_of(self, project: Project, folder: str) -> list[str]:
        if not project.settings_path and not self._folders:  # The root may be a whole home folder.
            return [os.path.join(folder, name) for name in os.listdir(folder)]
        language = self._language
        return project_files(project, self._projects, (language.suffix,), language.header_suffixes)

    def _reaching(self, paths: Iterable[str], header: str) -> list[str]:
        """Those whose `#include` lines may lead to the header."""
        real, found = os.path.realpath(header), []
        for path in (each for each in paths if each != header):
            with suppress(SettingsError):
                if self._graph.reaches(path, include_folders(self._settings(path)), real):
                    found.append(path)
        return found

    def _rank(self, path: str) -> tuple[int, int, str]:
        """Puts first the sources that name the most of the header's kernels, then the nearest."""
        text = self._graph.text_of(path)
        named = sum(name in text for name in self._kernels)
        return -named, -len(os.path.commonpath([path, self._file.path])), path

    @cached_property
    def _kernels(self) -> set[str]:
        return kernel_names(self._file.text)

    def _best(self, paths: Sequence[str]) -> Compilation | None:
        """The compilation that makes the most of the header. None if none of them reads it."""
        enough = HeaderUse.COMPILED if has_device_code(self._file.text) else HeaderUse.READ
        trials: list[_Trial] = []
        for trial in filter(None, map(self._try, paths[:_MOST_TRIED])):
            trials.append(trial)
            if trial.use >= enough or len(trials) == _MOST_COMPARED:
                break
        return max(trials, key=lambda each: each.use).compilation if trials else None

    def _try(self, path: str) -> _Trial | None:
        self._follow([path, *settings_places(os.path.dirname(path))])
        try:
            includer = TextFile(path, self._graph.text_of(path))
            inputs = gather_inputs(self._settings(path))
            header = self._file._replace(inputs=inputs, is_header=True, includer=includer)
            compilation = self._workspace.read(header, self._language, None)
        except (OSError, SourceError):
            return None
        self._follow([*compilation.header_places, *self._projects.of_file(path).command_files])
        use = compilation.header_use()
        return None if use is HeaderUse.UNREAD else _Trial(use, compilation)

    def _settings(self, path: str) -> FileSettings:
        return file_settings(path, self._projects.of_file(path), self._file.settings.command_line)
