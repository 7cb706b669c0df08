"""Tells device code from host code in a preprocessed text, where no macro hides which is which."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from ptxbuild.core.base import source
from ptxbuild.core.ptx.locations import unquoted
from ptxbuild.core.tools.nvcc.paths import is_installed

_LINE_MARKER = re.compile(r'\n# (\d+) "(.*)".*')
_TOKEN = re.compile(
    r"""R"(?P<fence>[^\s()\\]{0,16})\((?s:.*?)\)(?P=fence)"
      | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*' | \b\d\w*(?:'\w+)+
      | (?P<mark>__attribute__\(\((?:global|device|constant|shared|managed)\)\)
          # Device code may call a constexpr function that has no mark.
          | (?<!if\ )\bconst(?:expr|eval)\b(?=[^;={}]*(?:\(|\boperator\b)))
      | (?P<open>[{(]) | (?P<close>\))
      # More follows the braces of a member's initializer, or of a constraint.
      | (?P<close_brace>\})(?P<goes_on>(?=\s*[{,&|>]))?
      | (?P<end>;)""",
    re.VERBOSE,
)


class _Line(NamedTuple):
    path: str  # Portable.
    number: int  # From 1.
    text: str


class DeviceCode:
    """The declarations of a preprocessed text that are for the GPU. It reads only when asked."""

    def __init__(self, preprocessed: bytes) -> None:
        self._preprocessed = preprocessed
        self._places = cache(self._read_places)

    def is_host_line(self, path: str, number: int) -> bool:
        library = path if is_installed(path) else None
        return number > 0 and (path, number) not in self._places(library)

    def _read_places(self, library: str | None) -> set[tuple[str, int]]:
        """Those in one installed header, or else in all other files. Libraries are vast."""
        lines = [
            _Line(path, number, line)
            for path, first, text in self._stretches
            if (path == library if library else not is_installed(path))
            for number, line in enumerate(text.split("\n")[1:], first)
        ]
        spans = _device_spans("\n".join(line.text for line in lines))
        return {(line.path, line.number) for first, last in spans for line in lines[first:last]}

    @cached_property
    def _stretches(self) -> list[tuple[str, int, str]]:
        """The file, the first line's number and the text that follow each line marker."""
        _, *parts = _LINE_MARKER.split("\n" + source.decode(self._preprocessed))
        paths, numbers = map(cache(unquoted), parts[1::3]), map(int, parts[::3])
        return list(zip(paths, numbers, parts[2::3], strict=True))


def _device_spans(text: str) -> Iterator[tuple[int, int]]:
    """The first line of each declaration for the GPU, and the one after its last. From 0."""
    first: int | None = None
    line = position = depth = head = 0  # A declaration's head may start before its mark.
    for token in _TOKEN.finditer(text):
        line, position = line + text.count("\n", position, token.start()), token.start()
        if first is not None:
            depth += bool(token["open"]) - bool(token["close"] or token["close_brace"])
            may_end = token["end"] or (token["close_brace"] and token["goes_on"] is None)
            if may_end and depth <= 0:
                yield first, line + 1
                first = None
        elif token["mark"]:
            first, depth = line - text[head:position].lstrip().count("\n"), 0
        if token[0] in "{};":
            head = token.end()
    if first is not None:
        yield first, line + 1
