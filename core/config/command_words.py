"""Splits a compiler's command into words, as a shell and nvcc do. Nothing is expanded or run."""

import os
import re
from collections.abc import Callable, Iterable, Iterator

_WORD = re.compile(r"""(?s)(?:[^ \t\r\n\\'"]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+|(?P<stray>['"\\])""")
_QUOTING = re.compile(r"""(?s)\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)\"""")
_ESCAPE_IN_QUOTES = re.compile(r'\\([$`"\\])')
_ITEM = re.compile(r'(?s)(?:"(?:[^"\\]|\\.)*"|\\.|[^,])+')
_OPTIONS_FILE = re.compile(r"(?s)(?:-optf|--options-file)(?:=(.*))?")
_MOST_FILES = 100  # For one command. Files that name each other would never end.


class CommandError(Exception):
    """A command that cannot be read. The message says why."""


def split_command(command: str) -> list[str]:
    words = []
    for word in _WORD.finditer(command):
        if word["stray"]:
            raise CommandError(f"a `{word['stray']}` is left open")
        words.append(_QUOTING.sub(_unquoted, word[0]))
    return words


def _unquoted(part: re.Match[str]) -> str:
    return part[1] or part[2] or _ESCAPE_IN_QUOTES.sub(r"\1", part[3] or "")


def split_list(value: str) -> list[str]:
    """The items of a value that nvcc takes as a list. Quotes and `\\` protect a comma."""
    return [re.sub(r"(?s)\\(.)", r"\1", item) for item in _ITEM.findall(value)]


def with_options_files(words: Iterable[str], read: Callable[[str], str]) -> list[str]:
    """The words, with the contents of each file of options in its place. `read` gives those."""
    count = 0

    def expand(remaining: Iterator[str]) -> Iterator[str]:
        nonlocal count
        for word in remaining:
            if word.startswith("@"):
                names = [word[1:]]
            elif option := _OPTIONS_FILE.fullmatch(word):
                names = [each.strip('"') for each in split_list(option[1] or next(remaining, ""))]
            else:
                yield word
                continue
            for name in names:
                if (count := count + 1) > _MOST_FILES:
                    raise CommandError(f"`{os.path.basename(name)}` names itself, or many files")
                yield from expand(iter(split_command(read(name))))

    return list(expand(iter(words)))
