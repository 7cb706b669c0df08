"""The files of further options that NVIDIA's tools take."""

import os
import shlex
from collections.abc import Iterator

from ptxbuild.core.base import source

_OPTIONS_FILE = ("--options-file", "-optf")
_DEEPEST_OPTIONS_FILE = 15


def expanded(arguments: list[str], depth: int = 0) -> Iterator[str]:
    """The arguments with each options file's contents in its place. Raises ValueError, OSError."""
    if depth > _DEEPEST_OPTIONS_FILE:
        raise ValueError("its options files include each other")
    remaining = iter(arguments)
    for argument in remaining:
        name, _, paths = argument.partition("=")
        if name not in _OPTIONS_FILE:
            yield argument
            continue
        for path in (paths or next(remaining, "")).split(","):
            if not os.path.isabs(path):
                raise ValueError(f"the path of the options file `{path}` must be absolute")
            yield from expanded(shlex.split(source.decode(source.read_bytes(path))), depth + 1)
