"""Looks at a folder before its check."""

import os
from contextlib import suppress

from ptxbuild.core.base.paths import is_really_within
from ptxbuild.core.config.errors import SettingsError
from ptxbuild.core.config.options import Options
from ptxbuild.core.config.settings import Projects
from ptxbuild.core.file_settings import file_settings, listing_of
from ptxbuild.core.registry import LANGUAGES, source_language
from ptxbuild.core.sources import SourceFinder
from ptxbuild.lsp.checking.arguments import Selection
from ptxbuild.lsp.checking.outcome import Outcome

_MOST_SOURCES, _MOST_CPP_SOURCES = 1000, 10  # One in C++ takes seconds, any other milliseconds.


class Survey:
    """One look at a folder: whether to run the command there, and what that would read."""

    def __init__(self, folder: str, selection: Selection) -> None:
        def absolute(path: str) -> str:
            return os.path.normpath(os.path.join(folder, path))

        self._folder = folder
        database = selection.database and absolute(selection.database)
        self._projects = Projects(folder, database=database)
        self._paths = [folder, *map(absolute, selection.paths)]  # Sources too, once they are found.

    def outcome_without_check(self, only_if_few: bool) -> Outcome | None:
        """The outcome for a folder with no sources, too many or invalid settings, or else None."""
        folder, projects = self._folder, self._projects
        if only_if_few and is_really_within(os.path.expanduser("~"), folder):
            return Outcome(declined_since="this folder holds all of your home folder")
        finder = SourceFinder(
            projects, lambda path: file_settings(path, projects.of_file(path), Options())
        )
        try:
            sources = finder.in_folder(folder, projects.of_folder(folder), LANGUAGES)
        except SettingsError as error:
            self._paths.append(error.path)
            where = {"path": error.path, "line": error.line, "column": 1, "related": []}
            fault = {"rule": "invalid-settings", "severity": "error", "message": error.message}
            return Outcome([where | fault])
        in_cpp = sum(source_language(each).has_headers for each in sources)
        if only_if_few and (len(sources) > _MOST_SOURCES or in_cpp > _MOST_CPP_SOURCES):
            return Outcome(declined_since="this folder has many sources")
        self._paths += sources
        return None if sources else Outcome()

    def inputs(self) -> set[str]:
        """The real paths of the sources, settings, libraries and files of options."""
        paths, projects = list(self._paths), set()
        for path in self._paths:
            with suppress(SettingsError):
                home = path if os.path.isdir(path) else os.path.dirname(path)
                projects.add(self._projects.of_folder(home))
        for project in projects:
            with suppress(SettingsError):  # The check stops at the same place.
                for file in project.database.files if project.database else ():
                    listing_of(file, project)  # This reads its files of options.
            paths += [*project.settings_and_libraries, *project.command_files]
        return {os.path.realpath(each) for each in paths if not os.path.isdir(each)}
