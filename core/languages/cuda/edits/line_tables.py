"""The line information of nvcc's PTX, for kernels that go from one module into another."""

import re
from collections.abc import Callable, Mapping

from ptxbuild.core.cpp.preprocessed.summaries import Line
from ptxbuild.core.ptx.locations import named_files, quoted

# With full debug information, more sections follow.
_TABLES = re.compile(r"(?:\t\.file\t.*\n)+(?:\t\.section\t\.debug_str\n\t\{\n([^{}]*)\n\t\}\n)?\n*")
_NAME = re.compile(r"\$L__info_string(\d+):\n((?:\.b8 .*\n)+)")
_LOCATION = re.compile(
    r"\n\t\.loc\t(\d+) (\d+) (\d+)"
    r"(?:, function_name \$L__info_string(\d+), inlined_at (\d+) (\d+) (\d+))?"
)


class LineTables:
    """The files, and the names of inlined functions, with one numbering for several modules."""

    def __init__(self) -> None:
        self._files: dict[str, int] = {}
        self._names: dict[str, int] = {}
        self._last_lines = ""

    def taken_from(self, ptx: str, moves: Mapping[Line, Line | None]) -> str:
        """The module without its tables, and with our numbers. A line in doubt becomes 0."""
        start = ptx.find("\n\t.file\t") + 1
        if not (start and (tables := _TABLES.fullmatch(ptx, start))):
            return ptx
        self._last_lines = ptx[len(ptx.rstrip("\n")) + 1 :]
        files, names = named_files(tables[0]), dict(_NAME.findall(tables[1] or ""))
        edited = {path for path, _ in moves}

        def place(file: str, number: str) -> str:
            path, line = files[file], int(number)
            if path in edited:
                path, line = moves.get((path, line)) or (path, 0)
            return f"{_number(self._files, path)} {line}"

        return _relocated(ptx[:start], place, lambda each: _number(self._names, names[each]))

    def added_to(self, ptx: str) -> str:
        """The module with tables of what it uses, numbered as nvcc does."""
        if not self._files:
            return ptx
        paths, texts = list(self._files), list(self._names)
        files: dict[str, int] = {}
        names: dict[str, int] = {}
        ptx = _relocated(
            ptx,
            lambda file, line: f"{_number(files, paths[int(file)]) + 1} {line}",
            lambda name: _number(names, texts[int(name)]),
        )
        ptx += "".join(f'\t.file\t{n + 1} "{quoted(path)}"\n' for path, n in files.items())
        if strings := "".join(f"$L__info_string{n}:\n{text}" for text, n in names.items()):
            ptx += f"\t.section\t.debug_str\n\t{{\n{strings}\n\t}}\n"
        return ptx + self._last_lines


def _number(numbers: dict[str, int], key: str) -> int:
    return numbers.setdefault(key, len(numbers))


def _relocated(ptx: str, place: Callable[[str, str], str], name: Callable[[str], int]) -> str:
    """The code with other text for each file and line, and another number for each name."""
    known: dict[str, str] = {}

    def rewritten(old: re.Match[str]) -> str:
        new = f"\n\t.loc\t{place(old[1], old[2])} {old[3]}"
        if old[4]:
            new += f", function_name $L__info_string{name(old[4])}"
            new += f", inlined_at {place(old[5], old[6])} {old[7]}"
        return known.setdefault(old[0], new)

    return _LOCATION.sub(lambda each: known.get(each[0]) or rewritten(each), ptx)
