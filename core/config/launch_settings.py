"""How kernels are launched, as settings and comments say it."""

import math
import re
from collections.abc import Mapping

from ptxbuild.core.config.options import InvalidOptionError, parse_size
from ptxbuild.core.targets.launch import Launch, Shape
from ptxbuild.core.targets.nvptx import MAX_THREADS

LAUNCH_KEYS = ("block", "dynamic-shared")


def parse_launch(values: Mapping[str, object]) -> Launch:
    """The launch that a table describes. It may have other keys too."""
    block, shared = map(values.get, LAUNCH_KEYS)
    return Launch(
        None if block is None else _parse_block(block),
        None if shared is None else _parse_dynamic_shared(shared),
    )


def _parse_block(value: object) -> Shape:
    parts = list(map(str, value)) if isinstance(value, list) else re.split("[,x]", str(value))
    sizes = [int(part) if re.fullmatch(r"\s*[0-9]{1,9}\s*", part) else 0 for part in parts]
    if not 1 <= len(sizes) <= 3 or 0 in sizes:
        message = "`block` must be one to three whole numbers above 0, such as 256 or 32,8"
        raise InvalidOptionError(message, "block")
    if (threads := math.prod(sizes)) > MAX_THREADS:
        message = f"`block` has {threads:,} threads, and a block can have {MAX_THREADS:,}"
        raise InvalidOptionError(message, "block")
    x, y, z, *_ = *sizes, 1, 1
    return x, y, z


def _parse_dynamic_shared(value: object) -> int:
    try:
        return parse_size(str(value))
    except InvalidOptionError:
        message = "`dynamic-shared` must be a number of bytes, such as 4096 or 48K"
        raise InvalidOptionError(message, "dynamic-shared") from None
