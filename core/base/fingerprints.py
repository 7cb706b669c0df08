"""Short values that change whenever a text or a file does."""

import os
import time
from hashlib import sha256

# A file changed this recently can change again without its times moving.
_FINE_TICK_NS = 50_000_000
_COARSE_TICK_NS = 2_000_000_000


def digest(*parts: object) -> str:
    """A hash of the parts. Those other than bytes and strings count by their `repr`."""
    state = sha256()
    for part in parts:
        if not isinstance(part, bytes):
            part = (part if isinstance(part, str) else repr(part)).encode("utf-8", "surrogatepass")
        state.update(b"%d:" % len(part))
        state.update(part)
    return state.hexdigest()[:40]


def stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def folder_identity(path: str) -> str:
    """What tells a folder from others, whatever its name or contents. Empty if it is missing."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_dev} {status.st_ino}"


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
    """Whether it changed, is missing, or has too coarse a clock. Links are not followed."""
    try:
        changed = os.lstat(path).st_ctime_ns
    except (OSError, ValueError):
        return True
    return changed + (0 if changed % 1_000_000_000 else _COARSE_TICK_NS) >= time_ns
