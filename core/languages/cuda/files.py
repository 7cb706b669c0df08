"""The source and the headers that nvcc's messages and line information name."""

import os

from ptxbuild.core.base.diagnostics import Diagnostic, Place, Severity
from ptxbuild.core.base.source import Lines
from ptxbuild.core.tools.nvcc.messages import Message, lines_of_file, span_of_line
from ptxbuild.core.tools.nvcc.paths import Roots


class SourceFiles:
    """A source's own text, and other files as they are on disk. Paths here are portable."""

    def __init__(self, path: str, text: str, roots: Roots) -> None:
        self.path = path
        self.lines = Lines(text)
        self.roots = roots

    def open(self, portable: str) -> tuple[str, Lines]:
        """What a diagnostic in that file gives as its path, and the file's lines."""
        if portable in ("", self.path):
            return "", self.lines
        path = os.path.normpath(self.roots.absolute(portable))
        return path, lines_of_file(path)

    def place(self, portable: str, line: int, word: str = "") -> Place:
        path, lines = self.open(portable)
        return Place(span_of_line(lines, line, word), path)

    def diagnostic(self, message: Message) -> Diagnostic:
        span, path = self.place(message.path, message.line, message.word)
        if message.is_error:
            return Diagnostic("nvcc-error", message.text, span, path=path)
        return Diagnostic("nvcc-warning", message.text, span, Severity.WARNING, path=path)
