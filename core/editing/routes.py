"""Finds the source through which an open header is compiled."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import cache, cached_property
from typing import NamedTuple

from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.base.paths import upwards_from
from ptxbuild.core.config.errors import SettingsError
from ptxbuild.core.config.inputs import AsHeader, Source, TextFile, gather_inputs
from ptxbuild.core.config.project import FileSettings, Project
from ptxbuild.core.config.settings import Projects, settings_places
from ptxbuild.core.cpp.lexing import has_device_code, kernel_names
from ptxbuild.core.file_settings import file_settings, is_unlisted
from ptxbuild.core.languages.compilation import HeaderUse
from ptxbuild.core.registry import Language, includers_of, language_of, source_language
from ptxbuild.core.sources import SourceFinder
from ptxbuild.core.workspace import Compilation, Workspace

_MOST_TRIED = 12
_MOST_COMPARED = 4  # Each costs a run of the compiler.


class Folders(NamedTuple):
    """Where an editor works."""

    opened: Sequence[str] = ()  # Only these may be searched without a sign of a project.
    start: Sequence[str] = ()  # As `Projects` takes them.


class Includer(NamedTuple):
    """A source that reads a header."""

    path: str
    use: HeaderUse
    arch: str | None  # One that reads the header, where the source's first does not.


class Alone(Enum):
    """Why a file is compiled without an includer."""

    SOURCE = auto()  # The project builds it.
    UNINCLUDED = auto()


class Route(NamedTuple):
    """How a file comes to be compiled."""

    way: Includer | Alone
    rivals: frozenset[str] = frozenset()  # Real paths. An edit of one may open a better route.


class _Trial(NamedTuple):
    includer: Includer
    compilation: Compilation


class IncluderSearch:
    """Chooses the includer of an open file. `follow` is told of each file that matters."""

    def __init__(
        self,
        file: Source,
        language: Language,
        folders: Folders,
        workspace: Workspace,
        follow: Callable[[list[str]], None],
        previous: Compilation | None = None,
    ) -> None:
        self._file = file
        self._language = language
        self._folders = folders.opened
        self._workspace = workspace
        self._follow = follow
        self._previous = previous  # Of the file's last version, to take work over from.
        self._projects = Projects(*folders.start)
        self._finder = SourceFinder(self._projects, self._settings_or_defaults, file.open_texts)
        self._graph = self._finder.includers.graph
        self._reached_by = cache(self._finder.includers.reached_by)
        self._tried: set[str] = set()

    def run(self, earlier: Route | None) -> tuple[Route, Compilation | None]:
        """The route, and the compilation if that is through an includer. `earlier` is preferred."""
        if earlier:
            if isinstance(earlier.way, Alone):
                return earlier, None
            if kept := self._keep(earlier.way):
                return Route(kept.includer, earlier.rivals), kept.compilation
        path = self._file.path
        alone = Alone.SOURCE if path in self._sources else Alone.UNINCLUDED
        if alone is Alone.SOURCE and not is_unlisted(path, self._projects.of_file(path)):
            return Route(alone), None
        found = self._search()
        passed_over = self._tried - {found.includer.path} if found else self._tried
        rivals = frozenset(file for each in passed_over for file in self._reached_by(each))
        if found is None:
            return Route(alone, rivals), None
        return Route(found.includer, rivals), found.compilation

    def _keep(self, earlier: Includer) -> _Trial | None:
        """A new trial of the earlier includer. None if that now makes too little of the file."""
        reaches = self._reaching([earlier.path], self._file.path)
        trial = self._try(earlier.path, earlier.arch) if reaches else None
        if trial and (trial.includer.use is earlier.use or not self._falls_short(trial)):
            return trial
        return None

    def _search(self) -> _Trial | None:
        opened = [each.path for each in self._file.open_files if not includers_of(each.path)]
        opened = [path for path in opened if language_of(path) in (None, self._language)]
        candidates = self._reaching(dict.fromkeys([*opened, *self._sources]), self._file.path)
        # An open file that is no source, and that another includes, is a header itself.
        headers = [p for p in opened if p not in self._sources and self._reaching(candidates, p)]
        ranked = sorted(set(candidates) - set(headers), key=self._rank)
        found = self._best([path for path in ranked if path in opened])
        if found is None or self._falls_short(found):
            found = _better(found, self._best([path for path in ranked if path not in opened]))
        if found is None:
            self._follow_possible_includers()
        return found

    def _follow_possible_includers(self) -> None:
        self._follow(self._sources)
        # Only a header with device code is worth watching so many files for.
        if includers_of(self._file.path) and has_device_code(self._file.text):
            homes = map(os.path.dirname, (self._file.path, *self._sources))  # For new sources.
            reached = (file for each in self._sources for file in self._reached_by(each))
            self._follow(list({*self._folders, *homes, *reached}))

    @cached_property
    def _sources(self) -> list[str]:
        """The sources of the file's project and of the editor's folders."""
        paths: list[str] = []
        seen: set[str] = set()
        for folder in (os.path.dirname(self._file.path), *self._folders):
            with suppress(SettingsError, OSError):
                if (project := self._projects.of_folder(folder)).root not in seen:
                    seen.add(project.root)
                    paths += self._files_of(project, folder)
        return [path for path in dict.fromkeys(paths) if source_language(path) is self._language]

    def _files_of(self, project: Project, folder: str) -> list[str]:
        is_marked = project.settings_path or (project.database and project.database.tables)
        if not is_marked and not self._folders:  # The root may be a whole home folder.
            return [os.path.join(folder, name) for name in os.listdir(folder) if language_of(name)]
        return self._finder.in_folder(None, project, (self._language,))

    def _reaching(self, paths: Iterable[str], header: str) -> list[str]:
        """The files whose `#include` lines may lead to the header."""
        real = os.path.realpath(header)
        reaching = (path for path in paths if real in self._reached_by(path))
        return [path for path in reaching if os.path.realpath(path) != real]

    def _rank(self, path: str) -> tuple[int, int, str]:
        """Puts first the sources that name the most of the header's kernels, then the nearest."""
        text = self._graph.text_of(path)
        named = sum(name in text for name in self._kernels)
        return -named, -len(_shared_folder(path, self._file.path)), path

    @cached_property
    def _kernels(self) -> set[str]:
        return kernel_names(self._file.text)

    @cached_property
    def _enough(self) -> HeaderUse:
        """The most that an includer can be expected to make of the header."""
        if self._kernels:
            return HeaderUse.COMPILED
        return HeaderUse.INLINED if has_device_code(self._file.text) else HeaderUse.READ

    def _falls_short(self, trial: _Trial) -> bool:
        """Whether the includer compiles, but leaves out code that another may have."""
        return HeaderUse.READ <= trial.includer.use < self._enough

    def _best(self, paths: Sequence[str]) -> _Trial | None:
        """The trial of the source that makes the most of the header. None if none reads it."""
        trials: list[_Trial] = []
        for trial in filter(None, map(self._try, paths[:_MOST_TRIED])):
            trials.append(trial)
            if trial.includer.use >= self._enough or len(trials) == _MOST_COMPARED:
                break
        return _better(*trials)

    def _try(self, path: str, arch: str | None = None) -> _Trial | None:
        self._tried.add(path)
        self._follow([path, *settings_places(os.path.dirname(path))])
        try:
            includer = TextFile(path, self._graph.text_of(path))
            inputs = gather_inputs(self._settings(path))
            inputs = inputs.for_arch(arch) if arch else inputs
            header = self._file._replace(inputs=inputs, as_header=AsHeader(includer))
            compilation = self._workspace.read(header, self._language, self._previous)
        except (OSError, SettingsError, SourceError):
            return None
        self._follow([*compilation.header_places, *self._projects.of_file(path).command_files])
        if (use := compilation.header_use()) is not HeaderUse.UNREAD:
            return _Trial(Includer(path, use, arch), compilation)
        others = compilation.targets[1:] if self._may_depend_on_arch(path) else ()
        return next(filter(None, (self._try(path, each.arch) for each in reversed(others))), None)

    def _may_depend_on_arch(self, path: str) -> bool:
        files = self._reached_by(path) - {os.path.realpath(self._file.path)}
        return any("__CUDA_ARCH" in self._graph.text_of(each) for each in files)

    def _settings(self, path: str) -> FileSettings:
        return file_settings(path, self._projects.of_file(path), self._file.settings.command_line)

    def _settings_or_defaults(self, path: str) -> FileSettings:
        """A source's settings. One unreadable command must not hide the other sources."""
        try:
            return self._settings(path)
        except SettingsError:
            return FileSettings()


def _better(*trials: _Trial | None) -> _Trial | None:
    """The first of the trials that make the most of the header."""
    return max(filter(None, trials), key=lambda each: each.includer.use, default=None)


def _shared_folder(path: str, other: str) -> str:
    """The innermost that holds both. Empty if they are on two drives."""
    shared = set(upwards_from(other))
    return next((each for each in upwards_from(path) if each in shared), "")
