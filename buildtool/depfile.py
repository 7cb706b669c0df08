"""Writes a depfile that Make, Ninja and CMake all read alike.

They agree on how to spell few characters, and Ninja has no spelling at all for `'` or `;`. All
three follow symbolic links, so a file with such a name is listed as a link with a plain one.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress

from ptxbuild.buildtool.exits import UsageError
from ptxbuild.buildtool.terminal import warn
from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.base.paths import relative_path
from ptxbuild.core.runtime.local_cache import default_folder

_LINKS_FOLDER = ".ptxbuild-links"
_NEVER_THERE = f"{_LINKS_FOLDER}/missing"
_MISREAD_BY_MAKE = re.compile(r"[\x00-\x1f%*;=?\[\\|]")
_AWKWARD = re.compile(r"""[\x00-\x1f\x7f"#$%&'*:;<=>?\[\\^`|]|^~|[ )]\Z""")


def depfile_text(depfile: str, output: str, source: str | None, others: Iterable[str]) -> bytes:
    """A rule that `output` depends on the source, if one is given, and the other files."""
    paths = dict.fromkeys(map(_without_parent_steps, filter(None, (source, *others))))
    names = [_escaped(_link_to(path, depfile) if _is_awkward(path) else path) for path in paths]
    rules = [f"{target}: {' '.join(names)}\n" for target in _target_spellings(output)]
    # Without a rule for a file, Make would stop once that is deleted.
    rules += [f"{name}:\n" for name in names if name != _escaped(source or "")]
    return os.fsencode("".join(rules))


def _without_parent_steps(path: str) -> str:
    """The path with `..` resolved. Ninja and CMake drop it even where it follows a link."""
    parts = [each for each in path.split(os.sep) if each != os.curdir]
    if os.pardir not in parts:
        return path
    end = len(parts) - parts[::-1].index(os.pardir)
    if set(parts[:end]) == {os.pardir}:
        return path
    return os.path.join(os.path.realpath(os.sep.join(parts[:end])), *parts[end:])


def _is_awkward(path: str) -> bool:
    return bool(_AWKWARD.search(os.path.splitdrive(path)[1].replace(os.sep, "/")))


def _link_to(path: str, depfile: str) -> str:
    """A link with a plain name. It is named after where it leads, so depfiles can share it."""
    try:
        folder = _links_folder(depfile)
        route = relative_path(path, os.path.realpath(folder))
        link = os.path.join(folder, digest(route))
        os.makedirs(folder, exist_ok=True)
        if os.path.isfile(link) and not os.path.islink(link):  # As some ways of copying leave it.
            os.remove(link)
        with suppress(FileExistsError):
            os.symlink(route, link)
    except (OSError, ValueError) as error:
        warn(f"a depfile cannot name `{path}`, so every build will compile again: {error}")
        return _NEVER_THERE
    return link


def _links_folder(depfile: str) -> str:
    """The folder for links: beside the depfile if that is plain, or else here or in the cache."""
    beside = os.path.join(os.path.dirname(depfile), _LINKS_FOLDER)
    spare = os.path.abspath(default_folder()) if os.path.isabs(depfile) else ""
    for folder in (beside, os.path.join(spare, _LINKS_FOLDER)):
        if not _is_awkward(folder):
            return folder
    if _MISREAD_BY_MAKE.search(beside):
        raise ValueError("there is no folder with a plain path for a link to it")
    return beside  # CMake shortens this path for Ninja. Ninja alone finds it missing.


def _target_spellings(output: str) -> list[str]:
    """The output as Make spells it, then as CMake does. Ninja ignores it under `deps = gcc`."""
    if re.search(r"[\n\r\t]", output):
        raise UsageError(f"a depfile cannot name `{output}`, which has a tab or a line break")
    plain = _escaped(output)
    for_make = plain.replace("%", r"\%").replace("=", "$(strip =)").replace(";", r"\\\;")
    return [for_make] if for_make == plain or ";" in plain else [for_make, plain]


def _escaped(path: str) -> str:
    drive, rest = os.path.splitdrive(path)
    return drive + re.sub(r"(\\*)([ #:])", r"\1\1\\\2", rest).replace("$", "$$")
