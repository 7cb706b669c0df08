"""The `.loc` and `.file` directives, which AMD's assembly shares with PTX."""

import codecs
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

_LOCATION = re.compile(
    r"\s*\.loc\s+(?P<at>(?P<file>\d+)\s+(?P<line>\d{1,9})\b(?:\s+\d+)?)"
    r"(?:.*inlined_at (?P<caller>\d+ \d+ \d+))?"
)
_FILE = re.compile(r'(\.file\s+(\d+)\s+(?:"" )?")((?:[^"\\\n\0]|\\.)*)(?=")')


class SourceLine(NamedTuple):
    path: str
    line: int  # From 1.


Origin = tuple[SourceLine, ...]  # The line itself, then each call that it was inlined at.


def located(lines: Iterable[str], files: Mapping[str, str]) -> Iterator[tuple[str, Origin]]:
    """Each line of one function, with where it came from. `files` are as `named_files` gives."""
    by_location: dict[str, Origin] = {}
    origin: Origin = ()
    for text in lines:
        if ".loc" in text and (location := _LOCATION.match(text)):
            path, line = files.get(location["file"]), int(location["line"])
            own = (SourceLine(path, line),) if line and path is not None else ()
            origin = by_location[location["at"]] = own + by_location.get(location["caller"], ())
        yield text, origin


def named_files(assembly: str) -> dict[str, str]:
    """The paths of the `.file` directives, by their numbers."""
    return {number: unquoted(path) for _, number, path in _FILE.findall(assembly)}


def with_files_renamed(assembly: str, rename: Callable[[str], str]) -> str:
    return _FILE.sub(lambda file: file[1] + quoted(rename(unquoted(file[3]))), assembly)


def quoted(path: str) -> str:
    """A path as the inside of a string in PTX or C."""
    escaped = re.sub(rb'[^ -~]|["\\?]', lambda byte: b"\\%03o" % byte[0][0], os.fsencode(path))
    return escaped.decode()


def unquoted(text: str) -> str:
    characters = codecs.decode(os.fsencode(text), "unicode_escape", "replace")
    return os.fsdecode(characters.encode("latin-1", "replace"))
