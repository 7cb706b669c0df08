"""Finds the sources that a request covers, and the project of each."""

import os

from ptxbuild.buildtool.request import Request
from ptxbuild.core.config.finding import folder_files, is_output, project_files
from ptxbuild.core.config.project import Project
from ptxbuild.core.config.settings import Projects
from ptxbuild.core.registry import LANGUAGES, Language, includers_of, source_language

Sources = dict[Project, list[str]]

# Naming one of these in `sources` does not make it a source for every command.
_PASSED_OVER = (
    *(each.suffix for each in LANGUAGES if not each.is_built),
    *(suffix for each in LANGUAGES for suffix in each.header_suffixes),
)


def scan(request: Request) -> Sources:
    """The sources by project. Some may be gone: git lists the files that it still tracks."""
    projects = Projects()
    sources: Sources = {}
    seen: set[str] = set()
    for path in request.paths or [None]:
        if path is None or os.path.isdir(path):
            outer = projects.of_folder(path or os.getcwd())
            sources.setdefault(outer, [])
            files = _in_folder(path, outer, projects, request.languages)
        elif includers := includers_of(path):
            # Any source of those languages may use it. The cache knows which do not.
            files = _in_folder(None, projects.of_file(path), projects, includers)
        else:
            own = projects.of_file(path)
            is_left_out = own.excludes(path) or not own.lists(path) or _is_artifact(path, projects)
            files = [] if request.force_exclude and is_left_out else [path]
        for file in files:
            if file not in seen:
                seen.add(file)
                sources.setdefault(projects.of_file(file), []).append(file)
    return sources


def all_paths(sources: Sources) -> list[str]:
    return [path for paths in sources.values() for path in paths]


def by_out_folder(sources: Sources, request: Request) -> dict[str, Sources]:
    grouped: dict[str, Sources] = {}
    for project, paths in sources.items():
        grouped.setdefault(request.out_folder(project), {})[project] = paths
    return grouped


def _in_folder(
    folder: str | None, project: Project, projects: Projects, languages: tuple[Language, ...]
) -> list[str]:
    """The project's sources in the folder, or if it holds none of those, all that it does hold."""
    suffixes = tuple(each.suffix for each in languages)
    files = []
    if folder is None or project.sources:
        files = project_files(project, projects, suffixes, _PASSED_OVER)
    if folder:
        files = [file for file in files if file.startswith(os.path.join(folder, ""))]
        files = files or folder_files(folder, project, projects, suffixes)
    if all(each.is_built for each in languages):
        return files
    return [file for file in files if not _is_artifact(file, projects)]


def _is_artifact(path: str, projects: Projects) -> bool:
    return not source_language(path).is_built and is_output(path, projects.of_file(path))
