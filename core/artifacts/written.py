"""The user's own texts behind an artifact."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.base.source import saved_text
from ptxbuild.core.config.directives import Directives, LaunchComments, read_directives
from ptxbuild.core.config.inputs import Source


class Written:
    """A source with the project's headers that it read, as an editor may have them unsaved.

    Paths are those that places have, so the source's own is empty.
    """

    def __init__(self, source: Source, directives: Directives, headers: Sequence[str]) -> None:
        self.source = source
        self._directives = directives
        self._headers = headers

    @property
    def unit(self) -> str:
        """The path of the file that the compiler was given: for a header, its includer."""
        return self.source.includer.path if self.source.includer else ""

    @cached_property
    def texts(self) -> dict[str, str]:
        source = self.source
        texts = {"": source.text} | dict(filter(None, [source.includer]))
        unsaved, own = source.open_texts, os.path.realpath(source.path)
        for path in map(os.path.normpath, self._headers):
            if (real := os.path.realpath(path)) != own:
                texts.setdefault(path, unsaved[real] if real in unsaved else saved_text(path))
        return texts

    @cached_property
    def launch_comments(self) -> dict[str, LaunchComments]:
        found = {self.unit: self._directives.launches}
        for path, text in self.texts.items() if self._headers or self.unit else ():
            with suppress(SourceError):  # It is reported when that file is checked itself.
                found[path] = read_directives(text, "//").launches
        return found
