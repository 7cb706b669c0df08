"""Finds the sources that a request covers, and the project of each."""

import os

from ptxbuild.buildtool.request import Request
from ptxbuild.core.config.project import Project
from ptxbuild.core.file_settings import listing_of
from ptxbuild.core.registry import includers_of, language_of, source_language
from ptxbuild.core.sources import Languages, SourceFinder

Sources = dict[Project, list[str]]


def scan(request: Request) -> Sources:
    """The sources by project. Some may be gone: git lists the files that it still tracks."""
    projects = request.projects()
    finder = SourceFinder(projects, lambda path: request.settings_for(path, projects.of_file(path)))
    named = _NamedFiles(finder, request.force_exclude)
    sources: Sources = {}
    seen: set[str] = set()
    for path in request.paths or [None]:
        if path is None or os.path.isdir(path):
            outer = projects.of_folder(path or os.getcwd())
            sources.setdefault(outer, [])
            files = finder.in_folder(path, outer, request.languages)
        else:
            files = named.sources_for(path)
        for file in files:
            if file not in seen:
                seen.add(file)
                sources.setdefault(projects.of_file(file), []).append(file)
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


class _NamedFiles:
    """Tells which sources the files on a command line stand for."""

    def __init__(self, finder: SourceFinder, is_hook: bool) -> None:
        self._finder = finder
        self._projects = finder.projects
        self._is_hook = is_hook

    def sources_for(self, path: str) -> list[str]:
        """The sources that a named file stands for. For a header, those that reach it."""
        project = self._projects.of_file(path)
        is_included = self._finder.is_included(path)
        if languages := (source_language(path),) if is_included else includers_of(path):
            sources = self._possible_includers(project, languages)
            return self._finder.includers.of_header(path, sources)
        return self._for_staged(path, project) if self._is_hook else [path]

    def _for_staged(self, path: str, project: Project) -> list[str]:
        """A hook's file, if it is one of the project's sources, and the sources that include it."""
        language = source_language(path)
        is_listed = project.lists(path) and not project.excludes(path)
        is_left_out = not is_listed or self._finder.is_artifact(path)
        if not language.has_headers:
            return [] if is_left_out else [path]
        sources = self._possible_includers(project, (language,))
        is_source = path in sources or (language_of(path) and not language.optional_suffixes)
        own = [path] if is_source and not is_left_out else []
        is_included = self._finder.includers.included([path], sources)
        return own + (self._finder.includers.of_header(path, sources) if is_included else [])

    def _possible_includers(self, project: Project, languages: Languages) -> list[str]:
        """The project's sources. For a hook, which starts at the top, its neighbours' too."""
        top = self._projects.of_folder(os.getcwd()) if self._is_hook else project
        found = (self._finder.in_folder(None, each, languages) for each in {project, top})
        return sorted({f for files in found for f in files if source_language(f).has_headers})
