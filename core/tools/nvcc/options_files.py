"""The files of further options that NVIDIA's tools and the host compiler take."""

import os
import re
from contextlib import suppress

from ptxbuild.core.base import source

_MENTION = re.compile(r"""(?:@(?=/)|(?:-optf|--options-file)[=,\s]+)("[^"]*"|'[^']*'|[^\s"']+)""")


def expand_options_files(options: str) -> tuple[str, list[str]]:
    """The options with each file's text in place of its name, and the paths of those files.

    One that is relative, unreadable or includes itself stays, for the tool to complain of.
    """
    read: dict[str, None] = {}

    def expand(text: str, enclosing: tuple[str, ...]) -> str:
        def replacement(mention: re.Match[str]) -> str:
            return " ".join(text_of(path, enclosing) for path in mention[1].strip("\"'").split(","))

        return _MENTION.sub(replacement, text)

    def text_of(path: str, enclosing: tuple[str, ...]) -> str:
        if os.path.isabs(path) and path not in enclosing:
            with suppress(OSError, ValueError):
                text = source.decode(source.read_bytes(path))
                read[path] = None
                return expand(text, (*enclosing, path))
        return f'-optf "{path}"'

    return expand(options, ()), list(read)
