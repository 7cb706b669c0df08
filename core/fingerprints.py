"""Short values that change whenever a text, a file or the compiler does."""

import os
import time
from functools import cache
from hashlib import sha256
from importlib.machinery import PathFinder

# A file changed this recently can change again without its times moving.
_FINE_TICK_NS = 50_000_000
_COARSE_TICK_NS = 2_000_000_000
# Folders of the core on which nothing in the cache depends. Every build reads all the others.
_NOT_FOR_RESULTS = {"__pycache__", "editing", "nvvm", "amdgcn"}


def digest(*parts: object) -> str:
    """Parts other than bytes and strings count by their `repr`."""
    state = sha256()
    for part in parts:
        if not isinstance(part, bytes):
            part = (part if isinstance(part, str) else repr(part)).encode("utf-8", "surrogatepass")
        state.update(b"%d:" % len(part))
        state.update(part)
    return state.hexdigest()[:40]


def stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def settled_stamp(path: str) -> str | None:
    """A stamp that any later change will alter, or None if the file cannot promise that yet.

    Take it before reading the file.
    """
    now = time.time_ns()
    try:
        status = os.stat(path)
    except OSError:
        return None
    tick = _FINE_TICK_NS if status.st_mtime_ns % 1_000_000_000 else _COARSE_TICK_NS
    if abs(now - status.st_mtime_ns) < tick or abs(now - status.st_ctime_ns) < tick:
        return None
    return stamp(status)


def has_changed_since(path: str, time_ns: int) -> bool:
    """True also for a missing file, or one whose clock is too coarse. Links are not followed."""
    try:
        changed = os.lstat(path).st_ctime_ns
    except OSError:
        return True
    return changed + (0 if changed % 1_000_000_000 else _COARSE_TICK_NS) >= time_ns


@cache
def compiler_identity() -> str:
    """Covers our own code, whose version number stands still in a git install, and LLVM's."""
    core = os.path.dirname(__file__)
    paths = []
    for folder, subfolders, names in os.walk(core):
        subfolders[:] = sorted(set(subfolders) - _NOT_FOR_RESULTS)
        paths += [os.path.join(folder, name) for name in sorted(names)]
    llvmlite = PathFinder.find_spec("llvmlite")
    if llvmlite and llvmlite.origin:
        paths.append(os.path.join(os.path.dirname(llvmlite.origin), "_version.py"))
    return digest(*map(_contents, paths))


def _contents(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()
