"""Asks a program about itself."""

import os
import re
from functools import lru_cache

from ptxbuild.core.base.fingerprints import stamp


def banner(program: str, option: str = "--version") -> str:
    """What the program prints for the option. Raises OSError if it does not run."""
    return _banner(program, option, stamp(os.stat(program)))


def release(banner: str) -> tuple[int, ...]:
    """The CUDA release that one of NVIDIA's tools names, such as (13, 0, 88). Zeros if none."""
    found = re.search(r"\bV(\d+)\.(\d+)\.(\d+)", banner)
    return tuple(map(int, found.groups())) if found else (0, 0, 0)


@lru_cache(maxsize=16)
def _banner(program: str, option: str, _stamp: str) -> str:
    import subprocess  # Not for a build of IR from the cache.

    try:
        return subprocess.run(
            [program, option],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=10,
            env=os.environ | {"LC_ALL": "C"},
        ).stdout.decode(errors="replace")
    except subprocess.SubprocessError as error:
        raise OSError(str(error)) from None
