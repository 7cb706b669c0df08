"""Questions about where a path lies."""

import os
from collections.abc import Iterator


def upwards_from(folder: str) -> Iterator[str]:
    """An absolute folder and each that holds it, the innermost first."""
    yield folder
    if (parent := os.path.dirname(folder)) != folder:
        yield from upwards_from(parent)


def program_folders() -> list[str]:
    """The folders of PATH. A relative entry would let the current folder supply a program."""
    return list(filter(os.path.isabs, os.get_exec_path()))


def program_on_path(name: str) -> str | None:
    import shutil  # A build with nothing to do has no use for it.

    found = shutil.which(name, path=os.pathsep.join(program_folders()))
    return found and os.path.abspath(found)


def relative_path(path: str, start: str) -> str:
    """The way from a folder to a path. On Windows, one on another drive stays absolute."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)


def is_really_within(path: str, folder: str) -> bool:
    """Whether the path is the folder or lies below it, once links are followed."""
    real_path, real_folder = (os.path.join(os.path.realpath(each), "") for each in (path, folder))
    return real_path.startswith(real_folder)
