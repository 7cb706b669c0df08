"""Splits a compiler's command into words, as a shell and nvcc do. Nothing is expanded or run."""

import os
import re
from collections.abc import Callable, Iterable, Iterator

_WORD = re.compile(r"""(?s)(?:[^ \t\r\n\\'"]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+|(?P<stray>['"\\])""")
_SPECIAL = re.compile(r"""[\\'"]|[^ -~]""")
_QUOTING = re.compile(r"""(?s)\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)\"""")
_ESCAPE_IN_QUOTES = re.compile(r'\\([$`"\\])')
_ITEM = re.compile(r'(?s)(?:"(?:[^"\\]|\\.)*"|\\.|[^,])+')
_NVCC_WORD = re.compile(r"""(?s)(?:[^ \t\r\n\\"]|\\.|"(?:[^"\\]|\\.)*")+|(?P<stray>")""")
_OPTIONS_FILE = re.compile(r"(?s)(?:-optf|--options-file)(?:=(.*))?")
_MOST_FILES = 100  # For one command. Files that name each other would never end.


class CommandError(Exception):
    """A command that cannot be read. The message says why."""


def split_command(command: str) -> list[str]:
    if not _SPECIAL.search(command):  # Most are plain, and a database has thousands.
        return command.split()
    return [_QUOTING.sub(_unquoted, word) for word in _words(_WORD, command)]


def _split_nvcc_file(command: str) -> list[str]:
    """In nvcc's own files `'` is a plain character, and a `"` must be escaped twice to stay."""
    return [re.sub(r'(?<!\\)"', "", _unescaped(word)) for word in _words(_NVCC_WORD, command)]


def _words(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    for word in pattern.finditer(text):
        if word["stray"]:
            raise CommandError(f"a `{word['stray']}` is left open")
        yield word[0]


def _unescaped(text: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", text)


def _unquoted(part: re.Match[str]) -> str:
    return part[1] or part[2] or _ESCAPE_IN_QUOTES.sub(r"\1", part[3] or "")


def split_list(value: str) -> list[str]:
    """The items of a value that nvcc takes as a list. Quotes and `\\` protect a comma."""
    return list(map(_unescaped, _ITEM.findall(value)))


def with_options_files(words: Iterable[str], read: Callable[[str], str]) -> list[str]:
    """The words, with the contents of each file of options in its place. `read` gives those."""
    count = 0

    def expand(remaining: Iterator[str]) -> Iterator[str]:
        nonlocal count
        for word in remaining:
            if word.startswith("@"):
                names, split = [word[1:]], split_command
            elif option := _OPTIONS_FILE.fullmatch(word):
                names = [each.strip('"') for each in split_list(option[1] or next(remaining, ""))]
                split = _split_nvcc_file
            else:
                yield word
                continue
            for name in names:
                if (count := count + 1) > _MOST_FILES:
                    raise CommandError(f"`{os.path.basename(name)}` names itself, or many files")
                yield from expand(iter(split(read(name))))

    return list(expand(iter(words)))
