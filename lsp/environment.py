"""All from outside a document that decides its results, and whether any of it has changed."""

import os
from collections.abc import Iterable

from ptxbuild.core.base import source
from ptxbuild.core.base.diagnostics import WHOLE_FILE, Diagnostic
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.fingerprints import settled_stamp
from ptxbuild.core.config import toolkit
from ptxbuild.core.config.errors import SettingsError
from ptxbuild.core.config.inputs import Inputs, gather_inputs
from ptxbuild.core.config.settings import Projects, settings_places
from ptxbuild.core.file_settings import file_settings
from ptxbuild.lsp.preferences import Preferences

_ABSENT = "absent"


class Environment:
    """A document's settings, command, libraries, headers and tools. It has `inputs` or `fault`."""

    def __init__(self, path: str, projects: Projects, preferences: Preferences) -> None:
        self.path = path
        self._headers: frozenset[str] = frozenset()
        self.inputs: Inputs | None = None
        self.fault: Diagnostic | None = None
        self.wants_ptxas = preferences.ptxas
        self._toolkit = _toolkit_stamps()
        self._stamps = _stamps(settings_places(os.path.dirname(path)))
        try:
            project = projects.of_file(path)
            settings = file_settings(path, project, preferences.command_line)
            self._stamps |= project.database.stamps if project.database else {}
            self._stamps |= _stamps(settings.link)
            self.inputs = gather_inputs(settings)
        except SettingsError as error:
            span = _line_span(error.path, error.line - 1)
            self.fault = Diagnostic("invalid-settings", error.message, span, path=error.path)
        except OSError as error:
            message = f"cannot read `{error.filename}`: {error.strerror}"
            self.fault = Diagnostic("link-error", message)

    def follow(self, headers: list[str]) -> None:
        """Watches these files too. They need not exist."""
        self._headers = self._headers.union(headers)
        self._stamps = _stamps(headers) | self._stamps

    @property
    def may_have_changed(self) -> bool:
        """Whether to look again. Always so after a fault, whose cure may be in any file."""
        is_vouched_for = self.inputs is not None and None not in self._stamps.values()
        is_same = _stamps(self._stamps) == self._stamps and _toolkit_stamps() == self._toolkit
        return not (is_vouched_for and is_same)

    @property
    def identity(self) -> object:
        """A value that is equal for environments that give equal results."""
        inputs = self.inputs
        tools = self.wants_ptxas, self._toolkit
        return inputs and (inputs.digest, inputs.settings), self.fault, tools, self._headers


def _stamps(paths: Iterable[str]) -> dict[str, str | None]:
    return {path: settled_stamp(path) if os.path.exists(path) else _ABSENT for path in paths}


def _toolkit_stamps() -> dict[str, str | None]:
    """The stamps of NVIDIA's tools, which may come, go or change while the server runs."""
    found = (toolkit.libdevice_path(), toolkit.ptxas_path(), toolkit.nvcc_path())
    return _stamps(filter(None, found))


def _line_span(path: str, line: int) -> Span:
    try:
        start = source.Lines(source.decode(source.read_bytes(path))).offset(line, 0)
    except OSError:
        return WHOLE_FILE
    return Span(start, start)
