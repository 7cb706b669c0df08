"""The path patterns of a settings file."""

import posixpath
from collections.abc import Iterable
from fnmatch import fnmatchcase


class Globs:
    """Patterns over `/`-separated paths from the project root.

    `*`, `?` and `[...]` stay within one name, `**` is any number of folders, and a pattern that
    matches a folder matches everything below it.
    """

    def __init__(self, patterns: Iterable[str]) -> None:
        self.patterns = [
            [name for name in posixpath.normpath(pattern).split("/") if name != "."]
            for pattern in patterns
        ]

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def match(self, path: str) -> bool:
        names = path.split("/")
        return any(_match(pattern, names) for pattern in self.patterns)

    def names_suffix(self, suffix: str) -> bool:
        return any(name.endswith(suffix) for pattern in self.patterns for name in pattern[-1:])

    def fixed_prefixes(self) -> list[str]:
        """For each pattern, the path below which all its matches lie."""
        prefixes = []
        for pattern in self.patterns:
            wild = (index for index, name in enumerate(pattern) if set(name) & set("*?["))
            prefixes.append("/".join(pattern[: next(wild, None)]))
        return prefixes


def _match(pattern: list[str], names: list[str]) -> bool:
    consumed = [0]  # How many names the pattern so far can account for.
    for part in pattern:
        if part == "**":
            consumed = list(range(consumed[0], len(names) + 1))
        else:
            consumed = [
                count + 1
                for count in consumed
                if count < len(names) and (names[count] == part or fnmatchcase(names[count], part))
            ]
        if not consumed:
            return False
    return True
