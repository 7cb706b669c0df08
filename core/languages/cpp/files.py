"""The source and the headers that a compiler's messages and line information name."""

import os
import re

from ptxbuild.core.base.diagnostics import WHOLE_FILE, Diagnostic, Place, Severity
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.source import Lines, decode, read_bytes
from ptxbuild.core.config import toolkit
from ptxbuild.core.config.database import database_advice
from ptxbuild.core.tools.nvcc.libraries import wheel_with
from ptxbuild.core.tools.nvcc.messages import Message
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
        try:
            return path, Lines(decode(read_bytes(path)))
        except (OSError, ValueError):
            return path, Lines("")

    def place(self, portable: str, line: int, word: str = "") -> Place:
        path, lines = self.open(portable)
        return Place(span_of_line(lines, line, word), path)

    def diagnostic(self, message: Message) -> Diagnostic:
        span, path = self.place(message.path, message.line, message.word)
        if message.is_error:
            advice = self._advice_on(message.missing_header) if message.missing_header else ""
            if message.text.startswith("Unsupported gpu architecture"):
                advice = f" in the toolkit at {self.roots.toolkit}; CUDA_HOME chooses another"
            return Diagnostic("nvcc-error", message.text + advice, span, path=path)
        return Diagnostic("nvcc-warning", message.text, span, Severity.WARNING, path=path)

    def warning(self, message: Message, severity: Severity) -> Diagnostic:
        """A warning with its rule's severity. What leaves the artifact as it is fails no check."""
        severity = Severity.HINT if message.is_harmless else severity
        return self.diagnostic(message)._replace(severity=severity)

    def _advice_on(self, missing_header: str) -> str:
        remedies = "add its folder to `include` under `[cuda]` in the settings, or pass -I"
        remedies = database_advice(self.roots.project) + remedies
        searched = [f"{self.roots.toolkit}/include", *dict(self.roots.wheel_folders).values()]
        if wheel := wheel_with(missing_header, searched):
            remedies = f"install the package {wheel} beside ptxbuild, {remedies}"
        used = toolkit.cuda_home_warning() or f"the CUDA toolkit in use is {self.roots.toolkit}"
        return f"; {remedies} ({used})"


def span_of_line(lines: Lines, number: int, word: str = "") -> Span:
    """The word if the line has it once, else the line's text. `number` counts from 1."""
    if not 0 < number <= len(lines.starts):
        return WHOLE_FILE
    line, start = lines[number - 1], lines.starts[number - 1]
    found = list(re.finditer(rf"(?<!\w){re.escape(word)}(?!\w)", line)) if word else []
    return Span(*found[0].span()).shifted(start) if len(found) == 1 else lines.span_of(number - 1)
