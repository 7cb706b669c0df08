"""The files around the open ones: those in the workspace, and those linked together."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from ptxbuild.core.base import source
from ptxbuild.core.base.fingerprints import stamp
from ptxbuild.core.config.errors import SettingsError
from ptxbuild.core.config.finding import searched_files
from ptxbuild.core.config.options import Options
from ptxbuild.core.config.project import Project
from ptxbuild.core.config.settings import Projects
from ptxbuild.core.editing.answers import Mention
from ptxbuild.core.editing.readings import read
from ptxbuild.core.registry import IR, LANGUAGES, language_of, source_language
from ptxbuild.lsp import convert
from ptxbuild.lsp.documents import Snapshot
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.text import Text

_SUFFIXES = tuple(suffix for language in LANGUAGES for suffix in language.found_suffixes)


class _LenientProjects(Projects):
    """Takes a folder whose settings are invalid to have none, so that a search goes on."""

    def of_folder(self, folder: str) -> Project:
        try:
            return super().of_folder(folder)
        except SettingsError:
            return self.bare(folder)


class Files:
    """One request's view of the disk, for any thread. An open document stands in for its file."""

    def __init__(self, server: Server) -> None:
        documents = (each for each in server.documents.values() if convert.path_of(each.uri))
        self._open = {document.path: document.snapshot for document in documents}
        self._folders = server.folders
        self._encoding = server.encoding
        self._projects = _LenientProjects(*server.start_folders)

    def read(self, path: str) -> Snapshot | None:
        with suppress(OSError):
            return self._open.get(path) or _read(path, stamp(os.stat(path)), self._encoding)
        return None

    def version(self, path: str) -> object:
        """A value that differs whenever the file does. None if it is open, or gone."""
        with suppress(OSError):
            return None if path in self._open else stamp(os.stat(path))
        return None

    def project_of(self, path: str) -> Project:
        return self._projects.of_file(path)

    def in_workspace(self) -> list[str]:
        found = (path for folder in self._folders for path in self._under(folder))
        return list(dict.fromkeys([*self._open, *found]))

    def provider(self, path: str, name: str) -> tuple[Snapshot, Mention] | None:
        """The definition that a build of `path` would link a name to."""
        sharers = self._sharing(self._linked_with(path), name)
        return next(((file, symbol) for file, symbol in sharers if symbol.is_definition), None)

    def sharers(self, path: str, name: str) -> Iterator[tuple[Snapshot, Mention]]:
        """Each file in which a name of `path` stands for the same function or variable."""
        provider = self.provider(path, name)
        home = (provider and convert.path_of(provider[0].uri)) or path
        project, paths = self.project_of(path), {path: None}
        # Only settings link files together.
        users = [*self._open, *self._under(project.root)] if project.settings_path else []
        for user in dict.fromkeys(users):
            linked = self._linked_with(user) if source_language(user).uses_llvm else []
            if home in linked and _uri(self.provider(user, name)) == _uri(provider):
                paths |= dict.fromkeys(linked)
        for file, symbol in self._sharing(paths, name):
            if not symbol.is_definition or file.uri == _uri(provider):
                yield file, symbol

    def _linked_with(self, path: str) -> list[str]:
        return [path, *self.project_of(path).settings_for(path, Options()).link]

    def _sharing(self, paths: Iterable[str], name: str) -> Iterator[tuple[Snapshot, Mention]]:
        texts = (path for path in paths if not path.endswith(IR.named_suffixes))
        for file in map(self.read, texts):
            if file and (symbol := file.reading.linker_symbol(name)):
                yield file, symbol

    def _under(self, top: str) -> list[str]:
        return searched_files(top, self._projects, _SUFFIXES)


def _uri(provider: tuple[Snapshot, Mention] | None) -> str | None:
    return provider[0].uri if provider else None


@lru_cache(maxsize=32)
def _read(path: str, _stamp: str, encoding: str) -> Snapshot:
    text = Text.of(source.read_bytes(path).decode("utf-8-sig", "replace"), encoding)
    return Snapshot(convert.uri_of(path), text, read(text.source, language_of(path)))
