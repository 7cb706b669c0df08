"""Tells which sources a changed file may matter to. The cache then settles whether it does."""

import os
from collections.abc import Iterable

from ptxbuild.buildtool.builder import Builder
from ptxbuild.core.artifacts.results import Headers
from ptxbuild.core.base.source import saved_text
from ptxbuild.core.cpp.lexing import include_lines, mentioned_headers
from ptxbuild.core.registry import includers_of, language_of, source_language


class HeaderWatch:
    """The headers of each source by name alone, which takes in a new one that shadows another."""

    def __init__(self, builder: Builder) -> None:
        self.folders: set[str] = set()  # Those that hold the project's headers, by real paths.
        self._builder = builder
        self._learned: dict[str, tuple[Headers, set[str]]] = {}
        self._includes: dict[str, object] = {}

    def learn(self) -> bool:
        """Takes in the last build's headers. Returns whether `folders` has grown."""
        known = len(self.folders)
        for source, headers in self._builder.headers.items():
            if source not in self._learned or self._learned[source][0] is not headers:
                real = list(map(os.path.realpath, headers.own))
                self.folders.update(map(os.path.dirname, real))
                self._learned[source] = headers, set(map(os.path.basename, (*real, *headers.names)))
        return len(self.folders) > known

    def has_other_includes(self, paths: Iterable[str]) -> bool:
        """Whether the files may name other headers than when they were last asked about."""
        now = {path: _includes_of(saved_text(path)) for path in paths}
        is_same = now.items() <= self._includes.items()
        self._includes |= now
        return not is_same

    def forget_includes(self) -> None:
        self._includes = {}

    def users_of(self, path: str) -> set[str]:
        name = os.path.basename(path)
        users = {source for source, (_, names) in self._learned.items() if name in names}
        # A run that fails does not tell what it read, or what it missed. Sources get included too.
        languages = {*includers_of(name), language_of(name)}
        failing = ((each, source_language(each)) for each in self._builder.failing)
        return users | {each for each, own in failing if own.has_headers and own in languages}


def _includes_of(text: str) -> object:
    """The headers that it mentions, and those of them that no comment hides."""
    return set(mentioned_headers(text)), {name for name, _ in include_lines(text)}
