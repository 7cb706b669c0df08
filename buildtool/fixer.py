"""Carries repairs and formatting out to the user's files, or shows them as a diff."""

import difflib
import errno
import os
import stat
import sys
from contextlib import suppress

from ptxbuild.buildtool.files import overwrite_file, replace_file
from ptxbuild.buildtool.terminal import is_interactive, printable, shown_path, styled, write
from ptxbuild.core.base import source

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def rewrite_source(path: str, old: bytes, new: bytes, done: str = "fixed") -> None:
    """Puts `new` in place of `old`. Raises OSError, which says that the file was not `done`."""
    real_path = os.path.realpath(path)  # A link stays a link.
    if not os.access(real_path, os.W_OK):
        raise OSError(errno.EACCES, f"cannot be {done}, because it is read-only", path)
    current = source.read_bytes(real_path)
    if current == new:  # It was rewritten under another of its names.
        return
    if current != old:
        raise OSError(errno.EAGAIN, f"was not {done}, because it changed meanwhile", path)
    if _is_replaceable(real_path):
        replace_file(real_path, new, mode=stat.S_IMODE(os.stat(real_path).st_mode))
    else:
        overwrite_file(real_path, old, new)


def _is_replaceable(path: str) -> bool:
    """Whether a new file in its place would lose no other name, owner or extended attribute."""
    status = os.stat(path)
    owners = {(each.st_uid, each.st_gid) for each in (status, os.stat(os.path.dirname(path)))}
    is_ours = sys.platform == "win32" or owners == {(os.geteuid(), os.getegid())}
    attributes = []
    if hasattr(os, "listxattr"):  # Only on Linux.
        with suppress(OSError):  # The file system has none.
            attributes = os.listxattr(path)
    return status.st_nlink == 1 and is_ours and not attributes


def show_diff(path: str, old: bytes, new: bytes) -> None:
    """Prints the change. A pipe gets a patch that applies, byte for byte."""
    name = printable(shown_path(path)).encode()
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    for line in difflib.diff_bytes(difflib.unified_diff, before, after, b"a/" + name, b"b/" + name):
        if is_interactive(sys.stdout):
            text = source.decode(line).rstrip("\n").expandtabs(4)
            write(styled(text, _COLOURS.get(text[:1], "dim"), sys.stdout) + "\n", sys.stdout)
        else:
            ending = b"" if line.endswith((b"\n", b"\r")) else b"\n\\ No newline at end of file\n"
            sys.stdout.buffer.write(line + ending)
