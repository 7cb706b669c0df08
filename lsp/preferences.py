"""The editor's own settings. Those of the build come from the project."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from ptxbuild.core.config.options import Options
from ptxbuild.lsp import convert


class Reach(StrEnum):
    """When the files that are not open are checked."""

    NEVER = "never"
    IF_FEW = "ifFew"
    ALWAYS = "always"


class Preferences(NamedTuple):
    command_line: Options = Options()
    inlay_hints: bool = True
    ptxas: bool = True
    closed_files: Reach = Reach.NEVER
    # Those that the user has asked to have checked, with the arguments of its build.
    folders_to_check: Mapping[str, Sequence[str]] = {}

    def updated(self, settings: object) -> "Preferences":
        """A copy with `{"ptxbuild": {...}}` or the inner table set. Raises InvalidOptionError."""
        table = settings.get("ptxbuild", settings) if isinstance(settings, dict) else None
        if not isinstance(table, dict):
            return self
        command_line = self.command_line
        if "arch" in table:
            command_line = Options.parse({"arch": table["arch"]} if table["arch"] else {})
        reach, folders = table.get("closedFiles"), table.get("foldersToCheck")
        return Preferences(
            command_line,
            table.get("inlayHints", self.inlay_hints) is not False,
            table.get("ptxas", self.ptxas) is not False,
            next((each for each in Reach if each == reach), self.closed_files),
            _by_folder(folders) if isinstance(folders, list) else self.folders_to_check,
        )


def _by_folder(entries: list[object]) -> dict[str, list[str]]:
    found = {}
    for entry in entries:
        match entry:
            case {"uri": str(uri), "arguments": list(words)} if folder := convert.path_of(uri):
                found[folder] = list(map(str, words))
    return found
