"""Finds the sources that a request covers, and the project of each."""

import os
from functools import cache, cached_property
from typing import TYPE_CHECKING

from ptxbuild.buildtool.request import Request
from ptxbuild.core.config.finding import (
    Suffixes,
    folder_files,
    in_build_folders,
    is_output,
    project_files,
)
from ptxbuild.core.config.project import Project
from ptxbuild.core.file_settings import is_unlisted, listing_of
from ptxbuild.core.registry import LANGUAGES, Language, includers_of, language_of, source_language

if TYPE_CHECKING:
    from ptxbuild.buildtool.includers import Includers

Sources = dict[Project, list[str]]
_Languages = tuple[Language, ...]

# Naming one of these in `sources` does not make it a source for every command.
_PASSED_OVER = (
    *(each.suffix for each in LANGUAGES if not each.is_built),
    *(suffix for each in LANGUAGES for suffix in each.header_suffixes),
)


def scan(request: Request) -> Sources:
    """The sources by project. Some may be gone: git lists the files that it still tracks."""
    scanner = _Scanner(request)
    sources: Sources = {}
    seen: set[str] = set()
    for path in request.paths or [None]:
        if path is None or os.path.isdir(path):
            outer = scanner.projects.of_folder(path or os.getcwd())
            sources.setdefault(outer, [])
            files = scanner.in_folder(path, outer, request.languages)
        else:
            files = scanner.for_file(path)
        for file in files:
            if file not in seen:
                seen.add(file)
                sources.setdefault(scanner.projects.of_file(file), []).append(file)
    for project, paths in sources.items():
        for file in paths if project.database else ():
            listing_of(file, project)  # A command that cannot be read stops all, as settings do.
    return sources


def all_paths(sources: Sources) -> list[str]:
    return [path for paths in sources.values() for path in paths]


def by_out_folder(sources: Sources, request: Request) -> dict[str, Sources]:
    grouped: dict[str, Sources] = {}
    for project, paths in sources.items():
        grouped.setdefault(request.out_folder(project), {})[project] = paths
    return grouped


class _Scanner:
    """One look at the disk."""

    def __init__(self, request: Request) -> None:
        self.projects = request.projects()
        self._request = request
        self._found = cache(self._find)
        self._included = cache(self._included_sources)

    def in_folder(self, folder: str | None, project: Project, languages: _Languages) -> list[str]:
        """The project's sources in the folder, or if it holds none of those, all that it holds."""
        files = self._found(folder, project, languages)
        if not self._with_commands(files):
            return files
        return [file for file in files if not self._is_included(file)]

    def for_file(self, path: str) -> list[str]:
        """The sources that a named file stands for. For a header, those that reach it."""
        project = self.projects.of_file(path)
        languages = (source_language(path),) if self._is_included(path) else includers_of(path)
        if languages:
            return self._includers.of_header(path, self._possible_includers(project, languages))
        return self._for_staged(path, project) if self._request.force_exclude else [path]

    def _for_staged(self, path: str, project: Project) -> list[str]:
        """A hook's file, if it is one of the project's sources, and the sources that include it."""
        language = source_language(path)
        is_left_out = project.excludes(path) or not project.lists(path) or self._is_artifact(path)
        if not language.has_headers:
            return [] if is_left_out else [path]
        sources = self._possible_includers(project, (language,))
        own = [path] if not is_left_out and (language_of(path) or path in sources) else []
        is_included = self._includers.included([path], sources)
        return own + (self._includers.of_header(path, sources) if is_included else [])

    def _possible_includers(self, project: Project, languages: _Languages) -> list[str]:
        """The project's sources. For a hook, which starts at the top, its neighbours' too."""
        top = self.projects.of_folder(os.getcwd()) if self._request.force_exclude else project
        found = (self.in_folder(None, each, languages) for each in {project, top})
        return sorted({f for files in found for f in files if source_language(f).has_headers})

    def _find(self, folder: str | None, project: Project, languages: _Languages) -> list[str]:
        """The files that are sources by their names and places, or by their compile commands."""
        suffixes = tuple(each.suffix for each in languages)
        files = self._by_suffix(folder, project, suffixes)
        owners = self._with_commands(files) | ({project} if project.database else set())
        if others := {suffix for each in owners for suffix in _other_suffixes(each, languages)}:
            named = set(files)
            more = self._by_suffix(folder, project, (*suffixes, *others))
            files = [file for file in more if file in named or self._is_listed(file)]
        if owners:
            unlisted = filter(self._is_unlisted, files)
            unnamed = [file for file in unlisted if not self.projects.of_file(file).sources]
            strays = in_build_folders(unnamed, folder or project.root)
            files = [file for file in files if file not in strays]
        if all(each.is_built for each in languages):
            return files
        return [file for file in files if not self._is_artifact(file)]

    def _by_suffix(self, folder: str | None, project: Project, suffixes: Suffixes) -> list[str]:
        files = []
        if folder is None or project.sources:
            files = project_files(project, self.projects, suffixes, _PASSED_OVER)
        if folder:
            files = [file for file in files if file.startswith(os.path.join(folder, ""))]
            files = files or folder_files(folder, project, self.projects, suffixes)
        return files

    def _with_commands(self, files: list[str]) -> set[Project]:
        """Those projects of the files that have a database."""
        one_per_folder = {file.rpartition(os.sep)[0]: file for file in files}.values()
        return {each for each in map(self.projects.of_file, one_per_folder) if each.database}

    def _is_listed(self, path: str) -> bool:
        database = self.projects.of_file(path).database
        return bool(database and database.has_cuda and database.lists(path))

    def _is_unlisted(self, path: str) -> bool:
        return is_unlisted(path, self.projects.of_file(path))

    def _is_included(self, path: str) -> bool:
        """Whether it is a header, in spite of its name."""
        if not self._is_unlisted(path):
            return False
        return path in self._included(self.projects.of_file(path), source_language(path))

    def _included_sources(self, project: Project, language: Language) -> set[str]:
        files = [
            f for f in self._found(None, project, (language,)) if source_language(f).has_headers
        ]
        return self._includers.included(list(filter(self._is_unlisted, files)), files)

    def _is_artifact(self, path: str) -> bool:
        return not source_language(path).is_built and is_output(path, self.projects.of_file(path))

    @cached_property
    def _includers(self) -> "Includers":
        from ptxbuild.buildtool.includers import Includers  # Not for a plain build.

        return Includers(lambda path: self._request.settings_for(path, self.projects.of_file(path)))


def _other_suffixes(project: Project, languages: _Languages) -> tuple[str, ...]:
    """Those of the files that a command compiles as CUDA by `-x cu`, whatever their names."""
    if not (project.database and project.database.has_cuda):
        return ()
    files = (file for file in project.database.files if not language_of(file))
    kinds = ((file, source_language(file)) for file in files)
    return tuple(
        {
            os.path.splitext(f)[1]
            for f, kind in kinds
            if kind.takes_compile_commands and kind in languages
        }
    )
