"""Tells which sources a changed file may matter to. The cache then settles whether it does."""

import os

from ptxbuild.buildtool.builder import Builder
from ptxbuild.core.artifacts.results import Headers
from ptxbuild.core.registry import includers_of, language_of, source_language


class HeaderWatch:
    """The headers of each source by name alone, which takes in a new one that shadows another."""

    def __init__(self, builder: Builder) -> None:
        self.folders: set[str] = set()  # Those that hold the project's headers, by real paths.
        self._builder = builder
        self._learned: dict[str, tuple[Headers, set[str]]] = {}

    def learn(self) -> bool:
        """Takes in the last build's headers. Returns whether `folders` has grown."""
        known = len(self.folders)
        for source, headers in self._builder.headers.items():
            if source not in self._learned or self._learned[source][0] is not headers:
                real = list(map(os.path.realpath, headers.own))
                self.folders.update(map(os.path.dirname, real))
                self._learned[source] = headers, set(map(os.path.basename, (*real, *headers.names)))
        return len(self.folders) > known

    def users_of(self, path: str) -> set[str]:
        name = os.path.basename(path)
        users = {source for source, (_, names) in self._learned.items() if name in names}
        # A run that fails does not tell what it read, or what it missed. Sources get included too.
        languages = {*includers_of(name), language_of(name)}
        failing = ((each, source_language(each)) for each in self._builder.failing)
        return users | {each for each, own in failing if own.has_headers and own in languages}
