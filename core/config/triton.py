"""What Triton notes of a kernel in its cache, in a JSON file beside the code."""

import os
from typing import NamedTuple

from ptxbuild.core.base.source import read_bytes
from ptxbuild.core.config.launch_settings import parse_launch
from ptxbuild.core.config.options import parse_arch
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.launch import Launch


class TritonKernel(NamedTuple):
    path: str  # Of the JSON.
    arch: str | None  # None for one that we do not know.
    launch: Launch


def triton_kernel(code_path: str) -> TritonKernel | None:
    """What Triton says of the kernel in that file. None if it did not write the file."""
    path = os.path.splitext(code_path)[0] + ".json"
    if not os.path.exists(path):
        return None
    import json  # Seldom needed.

    try:
        notes = json.loads(read_bytes(path))
        target = notes["target"]
        threads = int(notes["num_warps"]) * int(target["warp_size"])
        launch = parse_launch({"block": threads, "dynamic-shared": notes["shared"]})
        return TritonKernel(path, _arch(target["arch"]), launch)
    except (OSError, ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return None


def _arch(stated: object) -> str | None:
    if isinstance(stated, int):  # Triton takes the variant with all features, where there is one.
        return next(
            (a for a in (f"sm_{stated}a", f"sm_{stated}") if a in nvptx.ARCHITECTURES), None
        )
    try:
        return parse_arch(str(stated))
    except ValueError:
        return None
