"""The error for a project's own files of settings and commands."""


class SettingsError(Exception):
    """A settings file or a compilation database that cannot be used, and the line at fault."""

    def __init__(self, path: str, line: int, message: str) -> None:
        super().__init__(f"{path}:{line}: {message}")
        self.path = path
        self.line = line  # From 1.
        self.message = message
