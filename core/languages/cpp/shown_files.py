"""The files of a compilation as its user sees them: one is shown, and some may be unsaved."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from ptxbuild.core.base.diagnostics import Diagnostic, SourceError
from ptxbuild.core.base.paths import relative_path
from ptxbuild.core.base.source import Lines
from ptxbuild.core.config.directives import read_directives
from ptxbuild.core.languages.cpp.files import SourceFiles
from ptxbuild.core.tools.nvcc.paths import Roots


class ShownFiles(SourceFiles):
    """Places results in one file, be it the source or a header. `texts` go by real path."""

    def __init__(self, path: str, text: str, roots: Roots, texts: Mapping[str, str]) -> None:
        super().__init__(relative_path(path, roots.project), text, roots)
        self._texts = texts
        self.real = cache(lambda portable: os.path.realpath(roots.absolute(portable)))

    def is_shown(self, portable: str) -> bool:
        """Whether the path leads to the shown file. A header may go by several."""
        return portable == self.path or self.real(portable) == self.real(self.path)

    def open(self, portable: str) -> tuple[str, Lines]:
        if not portable or self.is_shown(portable):
            return "", self.lines
        path, saved = super().open(portable)
        text = self._texts.get(self.real(portable))
        return path, saved if text is None else Lines(text)

    def is_ignored_in_place(self, diagnostic: Diagnostic) -> bool:
        """Whether a comment in the file that it is about silences it."""
        with suppress(SourceError):
            directives = read_directives(self.open(diagnostic.path)[1].text, "//")
            return directives.ignores(diagnostic._replace(path=""))
        return False
