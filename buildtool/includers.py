"""Tells which CUDA sources include a file, without running a compiler."""

import os
import re
from collections.abc import Callable
from functools import cache

from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.cpp.include_graph import Folders, IncludeGraph

_SEARCH_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH")
_OPTION_VARIABLES = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")


class Includers:
    """The includes of sources, by the folders that `settings_for` gives each."""

    def __init__(self, settings_for: Callable[[str], FileSettings]) -> None:
        self._settings_for = cache(settings_for)
        self._includes = IncludeGraph()
        self._reached = cache(self._reach)

    def of_header(self, header: str, sources: list[str]) -> list[str]:
        """The sources that may read the header. One that cannot be ruled out counts."""
        if _may_environment_add_headers():
            return sources
        includes = self._includes
        real = includes.real(header)

        def may_be_it(path: str) -> bool:
            return includes.real(path) == real or includes.has_computed_name(path)

        return [each for each in sources if any(map(may_be_it, self._reached(each)))]

    def included(self, files: list[str], sources: list[str]) -> set[str]:
        """Those of the files that a source includes, itself or through its headers."""
        includes = self._includes
        by_real_path = {includes.real(file): file for file in files}
        names = set(map(os.path.basename, files))
        by_folders: dict[Folders, list[str]] = {}
        for source in sources:
            by_folders.setdefault(self._folders(source), []).extend(self._starts(source))
        found: set[str] = set()
        for folders, starts in by_folders.items():
            for path in includes.reached(starts, folders):
                if not names.isdisjoint(map(os.path.basename, includes.named_by(path, folders))):
                    named = set(map(includes.real, includes.named_in_code(path, folders)))
                    found |= named - {includes.real(path)}
        return {file for real, file in by_real_path.items() if real in found}

    def _reach(self, source: str) -> set[str]:
        return self._includes.reached(self._starts(source), self._folders(source))

    def _starts(self, source: str) -> list[str]:
        settings = self._settings_for(source)
        forced = (os.path.join(settings.root, each) for each in settings.cuda.pre_included_files)
        return [source, *forced]

    def _folders(self, source: str) -> Folders:
        settings = self._settings_for(source)
        return tuple(os.path.join(settings.root, each) for each in settings.cuda.folders)


def _may_environment_add_headers() -> bool:
    options = " ".join(os.environ.get(name, "") for name in _OPTION_VARIABLES)
    has_paths = re.search(r"-I|-isystem|include|-optf|--options-file|@", options)
    return bool(has_paths) or any(map(os.environ.get, _SEARCH_VARIABLES))
