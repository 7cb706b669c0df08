"""Decides which files are a project's sources, for the build and the editor alike."""

import os
import re
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING

from ptxbuild.core.base.source import saved_text
from ptxbuild.core.config.finding import (
    Suffixes,
    folder_files,
    in_build_folders,
    is_output,
    project_files,
)
from ptxbuild.core.config.project import FileSettings, Project
from ptxbuild.core.config.settings import Projects
from ptxbuild.core.file_settings import is_unlisted, triton_notes
from ptxbuild.core.registry import (
    LANGUAGES,
    TRITON_SUFFIXES,
    Language,
    language_of,
    source_language,
)

if TYPE_CHECKING:
    from ptxbuild.core.includers import Includers

Languages = tuple[Language, ...]

# Naming one of these in `sources` does not make it a source for every command.
_PASSED_OVER = (
    *(each.suffix for each in LANGUAGES if not each.is_built),
    *(suffix for each in LANGUAGES for suffix in each.header_suffixes),
)
_OPTIONAL = tuple(suffix for each in LANGUAGES for suffix in each.optional_suffixes)


class SourceFinder:
    """Finds sources, and remembers what it saw. `texts`, by real path, stand in for files."""

    def __init__(
        self,
        projects: Projects,
        settings_for: Callable[[str], FileSettings],
        texts: Mapping[str, str] | None = None,
    ) -> None:
        self.projects = projects
        self._settings_for = settings_for
        self._texts = texts
        self._found = cache(self._find)
        self._included = cache(self._included_sources)

    @cached_property
    def includers(self) -> "Includers":
        from ptxbuild.core.includers import Includers  # Not for a plain build.

        return Includers(self._settings_for, self._texts)

    def in_folder(self, folder: str | None, project: Project, languages: Languages) -> list[str]:
        """The project's sources in the folder, or if it holds none of those, all that it holds."""
        files = self._found(folder, project, languages)
        if not self._with_commands(files):
            return files
        return [file for file in files if not self.is_included(file)]

    def is_included(self, path: str) -> bool:
        """Whether the file is a header, in spite of its name."""
        if not self._is_unlisted(path):
            return False
        return path in self._included(self.projects.of_file(path), source_language(path))

    def is_artifact(self, path: str) -> bool:
        return not source_language(path).is_built and is_output(path, self.projects.of_file(path))

    def _find(self, folder: str | None, project: Project, languages: Languages) -> list[str]:
        """The files that are sources by their names and places, or by their compile commands."""
        suffixes = tuple(suffix for each in languages for suffix in each.found_suffixes)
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
        if not all(each.is_built for each in languages):
            files = [file for file in files if not self.is_artifact(file)]
        if optional := [file for file in files if file.endswith(_OPTIONAL)]:
            unwanted = self._unwanted(optional, files, folder, project)
            unwanted |= _repeats_of_triton_kernels(optional, files)
            files = [file for file in files if file not in unwanted]
        return files

    def _unwanted(
        self, optional: list[str], files: list[str], folder: str | None, project: Project
    ) -> set[str]:
        """The optional sources that nothing asks for. If there are no others, only the unmarked."""
        if not (unasked := {each for each in optional if not self._is_asked_for(each)}):
            return unasked
        usual = tuple(e.suffix for e in LANGUAGES if e.is_built and e.suffix not in _OPTIONAL)
        candidates = (*files, *self._by_suffix(folder, project, usual))
        if any(not (each.endswith(_OPTIONAL) or triton_notes(each)) for each in candidates):
            return unasked
        return {each for each in unasked if not _is_marked(each)}

    def _is_asked_for(self, path: str) -> bool:
        """Whether a command compiles its language, or the settings have its table or suffix."""
        project, language = self.projects.of_file(path), source_language(path)
        has_table = language.has_headers and project.has_table(language.table)
        is_named = project.sources.names_suffix(os.path.splitext(path)[1])
        return has_table or is_named or self._is_listed(path) or self._is_unlisted(path)

    def _by_suffix(self, folder: str | None, project: Project, suffixes: Suffixes) -> list[str]:
        files = []
        if folder is None or project.sources:
            files = project_files(project, self.projects, suffixes, _PASSED_OVER)
        if folder:
            files = [file for file in files if file.startswith(os.path.join(folder, ""))]
            files = files or folder_files(folder, project, self.projects, suffixes)
        return files

    def _with_commands(self, files: list[str]) -> set[Project]:
        """The files' projects that have a database."""
        one_per_folder = {file.rpartition(os.sep)[0]: file for file in files}.values()
        return {each for each in map(self.projects.of_file, one_per_folder) if each.database}

    def _is_listed(self, path: str) -> bool:
        database = self.projects.of_file(path).database
        return bool(database and database.tables and database.lists(path))

    def _is_unlisted(self, path: str) -> bool:
        return is_unlisted(path, self.projects.of_file(path))

    def _included_sources(self, project: Project, language: Language) -> set[str]:
        files = [
            f for f in self._found(None, project, (language,)) if source_language(f).has_headers
        ]
        return self.includers.included(list(filter(self._is_unlisted, files)), files)


def _is_marked(path: str) -> bool:
    """Whether its text shows that it is in the language of its suffix."""
    mark = source_language(path).mark
    return not mark or re.search(mark, saved_text(path)) is not None


def _repeats_of_triton_kernels(optional: list[str], files: list[str]) -> set[str]:
    found = set(files)
    return {each for each in optional if not found.isdisjoint(_preferred_to(each))}


def _preferred_to(path: str) -> list[str]:
    """For one of Triton's files, those that stand for its kernel before it does."""
    stem, suffix = os.path.splitext(path)
    earlier = TRITON_SUFFIXES[: TRITON_SUFFIXES.index(suffix)] if triton_notes(path) else ()
    return [stem + each for each in earlier]


def _other_suffixes(project: Project, languages: Languages) -> tuple[str, ...]:
    """The suffixes of the files that a command compiles as CUDA by `-x cu`."""
    if not (project.database and project.database.tables):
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
