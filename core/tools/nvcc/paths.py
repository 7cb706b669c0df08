"""Paths in a form that holds in every checkout, which is the only one that the cache sees."""

import os
import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from ptxbuild.core.config.cuda_settings import TOOLKIT
from ptxbuild.core.ptx.locations import unquoted

_LINE_MARKER = re.compile(rb'(\n# \d+ ")((?>(?:[^"\\\n]++|\\.)*))(?=")')


class Roots(NamedTuple):
    """The folders that portable paths start from. `..` is left as it is: it may follow a link."""

    project: str
    toolkit: str
    wheel_folders: tuple[tuple[str, str], ...] = ()  # The name and folder of each in a wheel.

    @property
    def prefixes(self) -> list[tuple[str, str]]:
        """Each folder and what stands for it, the inner one first.

        A virtual environment puts the toolkit in the project, and a toolkit in `/usr` may hold it.
        """
        both = [(os.path.join(self.toolkit, ""), TOOLKIT), (os.path.join(self.project, ""), "")]
        wheels = [(f"{folder}/", f"{TOOLKIT}<{name}>/") for name, folder in self.wheel_folders]
        return sorted(both + wheels, key=lambda each: -len(each[0]))

    def portable(self, path: str) -> str:
        for folder, prefix in self.prefixes:
            if path.startswith(folder):
                return prefix + path.removeprefix(folder)
        return path

    def absolute(self, portable: str) -> str:
        if portable.startswith(TOOLKIT):
            for name, folder in self.wheel_folders:
                if portable.startswith(prefix := f"{TOOLKIT}<{name}>/"):
                    return f"{folder}/{portable.removeprefix(prefix)}"
            return f"{self.toolkit}/{portable.removeprefix(TOOLKIT)}"
        return portable if portable.startswith("/") else f"{self.project}/{portable}"


def is_in_project(portable: str) -> bool:
    return not portable.startswith(("/", TOOLKIT))


def is_installed(portable: str) -> bool:
    """Whether the path is the toolkit's or the system's."""
    return portable.startswith((TOOLKIT, "/usr/"))


def with_markers_renamed(preprocessed: bytes, rename: Callable[[str], str]) -> bytes:
    """Renames the files in line markers, which `.file`, messages and `source_location` use."""

    @cache
    def renamed(path: bytes) -> bytes:
        plain = os.fsencode(rename(unquoted(os.fsdecode(path))))
        return re.sub(rb'["\\]', rb"\\\g<0>", plain).replace(b"\n", rb"\n")

    # The line end in front lets the pattern start with a literal, which is much quicker.
    parts = _LINE_MARKER.split(b"\n" + preprocessed)
    parts[2::3] = map(renamed, parts[2::3])
    return b"".join(parts)[1:]
