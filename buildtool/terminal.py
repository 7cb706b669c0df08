"""Writes to a terminal or a pipe. Users' text cannot move the cursor or end a line."""

import os
import sys
from functools import cache
from typing import TextIO

from ptxbuild.core.config.errors import SettingsError

_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def styled(text: str, style: str, stream: TextIO) -> str:
    text = printable(text)
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if _takes_styles(stream) else text


@cache
def _takes_styles(stream: TextIO) -> bool:
    return is_interactive(stream) and not os.environ.get("NO_COLOR")


def is_interactive(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def write(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()


def complain(message: str, where: str = "ptxbuild") -> None:
    error, place = styled("error", "red", sys.stderr), styled(shown_path(where), "bold", sys.stderr)
    write(f"{place}: {error}: {printable(message)}\n", sys.stderr)


def complain_of(error: Exception, path: str = "ptxbuild") -> None:
    """Reports an error against its own file, or else against `path`."""
    if isinstance(error, SettingsError):
        complain(error.message, f"{error.path}:{error.line}")
    elif isinstance(error, OSError):
        complain(error.strerror or str(error), error.filename or path)
    else:
        complain(str(error), path)


def warn(message: str) -> None:
    write(f"ptxbuild: warning: {printable(message)}\n", sys.stderr)


def shown_path(path: str) -> str:
    """A path as users see it: from the current folder, if it lies below that."""
    try:
        return path.removeprefix(os.path.join(os.getcwd(), ""))
    except OSError:  # The current folder has been removed.
        return path


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
