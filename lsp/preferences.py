"""The editor's own settings. Those of the build come from the project."""

from typing import NamedTuple

from ptxbuild.core.config.options import Options


class Preferences(NamedTuple):
    command_line: Options = Options()
    inlay_hints: bool = True
    ptxas: bool = True

    def updated(self, settings: object) -> "Preferences":
        """A copy with `{"ptxbuild": {...}}` or the inner table set. Raises InvalidOptionError."""
        table = settings.get("ptxbuild", settings) if isinstance(settings, dict) else None
        if not isinstance(table, dict):
            return self
        command_line = self.command_line
        if "arch" in table:
            command_line = Options.parse({"arch": table["arch"]} if table["arch"] else {})
        return Preferences(
            command_line,
            table.get("inlayHints", self.inlay_hints) is not False,
            table.get("ptxas", self.ptxas) is not False,
        )
