"""Picks the commands that compile CUDA or HIP out of the text of a `compile_commands.json`."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ptxbuild.core.config.errors import SettingsError

# It starts with a literal, which is sought much more quickly.
_LANGUAGE = re.compile(r"""-x(?<![^\s-]-x)[= ]?["']?(cu|cuda|hip|c\+\+|c)(?![^\s"'])""")
_CUDA_SUFFIX, _HIP_SUFFIX = ".cu", ".hip"  # What the compilers go by without `-x`.
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[/\\]")
_FROM_WINDOWS = (
    "was written on Windows, whose paths and quoting do not hold here;"
    " configure the project on this system, or set `compile-commands = false`"
)
_OPENING = re.compile(r"\s*\[\s*")
_SEPARATOR = re.compile(r"\s*(?:,\s*|(?=\]))")
_HALF_CHARACTER = re.compile("[\ud800-\udc7f\udd00-\udfff]")  # The others stand for bytes.


class Entry(NamedTuple):
    """One command of a database. Its paths are absolute."""

    file: str
    directory: str
    command: str | list[str]
    line: int  # From 1.

    @property
    def table(self) -> str:
        """The table of settings for its language."""
        return "hip" if self.file.endswith(_HIP_SUFFIX) else "cuda"


def gpu_entries(path: str, text: str) -> list[Entry]:
    """The entries for CUDA and HIP in the database at `path`. Raises SettingsError."""
    found = []
    line, counted = 1, 0
    for start, fields in _objects(path, text):
        problem = _problem(fields)
        if problem or _is_for_gpu(fields["file"], _command(fields)):
            line, counted = line + text.count("\n", counted, start), start
            if not problem and _WINDOWS_PATH.match(fields["directory"]):
                problem = _FROM_WINDOWS
            if problem:
                raise SettingsError(path, line, f"this entry {problem}")
            directory = os.path.join(os.path.dirname(path), fields["directory"])
            file = os.path.join(directory, fields["file"])
            found.append(Entry(file, directory, _command(fields), line))
    return found


def _objects(path: str, text: str) -> Iterator[tuple[int, Any]]:
    """Each item of the array, and where it starts. One is in memory at a time."""
    decode = json.JSONDecoder().raw_decode
    try:
        if not (gap := _OPENING.match(text)):
            json.loads(text)
            raise SettingsError(path, 1, "must be an array of compile commands")
        while not text.startswith("]", position := gap.end()):
            item, end = decode(text, position)
            yield position, item
            if not (gap := _SEPARATOR.match(text, end)):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, end)
        if text[position + 1 :].strip():
            raise json.JSONDecodeError("Extra data", text, position + 1)
    except json.JSONDecodeError as error:
        raise SettingsError(path, error.lineno, f"is not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError) as error:
        raise SettingsError(path, 1, f"is not valid JSON: {error}") from None


def _command(fields: Any) -> Any:
    return fields.get("arguments", fields.get("command"))


def _problem(fields: Any) -> str | None:
    if not isinstance(fields, dict):
        return "must be an object"
    for key in ("directory", "file"):
        if not isinstance(fields.get(key), str) or not _is_text(fields[key]):
            return f"needs a path as its `{key}`"
    command = _command(fields)
    is_list = isinstance(command, list) and set(map(type, command)) == {str}
    if not (is_list if "arguments" in fields else isinstance(command, str)):
        return "needs a string as its `command`, or a list of strings as its `arguments`"
    return None if _is_text("".join(command) if is_list else command) else "has a broken character"


def _is_text(text: str) -> bool:
    """JSON can spell what no path or argument can hold."""
    return "\0" not in text and (text.isascii() or not _HALF_CHARACTER.search(text))


def _is_for_gpu(file: str, command: str | list[str]) -> bool:
    """A file is HIP only by its suffix, so other files that are compiled as HIP do not count."""
    languages = _LANGUAGE.findall(command if isinstance(command, str) else " ".join(command))
    if file.endswith(_HIP_SUFFIX):
        return languages[-1:] in ([], ["hip"])
    return languages[-1].startswith("cu") if languages else file.endswith(_CUDA_SUFFIX)
