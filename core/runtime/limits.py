"""How much time, memory and disk we may use. The environment can change each."""

import os
import re
from typing import NamedTuple

from ptxbuild.core.config.options import InvalidOptionError, parse_size

# From this size on, reading a source takes long enough to plan for.
LARGE_SOURCE_BYTES = 32_000


class Limits(NamedTuple):
    seconds: float = 30  # For one job, and twice as much again for each MiB of its input.
    memory: int = 4 << 30  # For one worker.
    cache_size: int = 1 << 30

    @classmethod
    def from_environment(cls) -> "Limits":
        limits = cls()
        if seconds := os.environ.get("PTXBUILD_TIME_LIMIT"):
            if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", seconds):
                raise InvalidOptionError(f"`{seconds}` is not a number of seconds", seconds)
            limits = limits._replace(seconds=float(seconds))
        if memory := os.environ.get("PTXBUILD_MEMORY_LIMIT"):
            limits = limits._replace(memory=parse_size(memory))
        if cache_size := os.environ.get("PTXBUILD_CACHE_SIZE"):
            limits = limits._replace(cache_size=parse_size(cache_size))
        return limits

    def seconds_for(self, input_bytes: int) -> float:
        return self.seconds * (1 + 2 * input_bytes / (1 << 20))


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
