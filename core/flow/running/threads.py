"""The threads of one block, and sets of them."""

import math
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ptxbuild.core.flow.running.values import Number, Vector
from ptxbuild.core.targets.launch import Shape
from ptxbuild.core.targets.nvptx import WARP_SIZE

ThreadSet: TypeAlias = int  # A bit for each thread, which makes operations on sets quick.

ALL_LANES = (1 << WARP_SIZE) - 1


class ThreadBlock:
    """A block of one shape. `block_with_shape` gives one object for each."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.count = math.prod(shape)
        self.all = (1 << self.count) - 1
        self.numbers: Vector = np.arange(self.count, dtype=np.int64)
        self._first_lanes = sum(1 << each for each in range(0, self.count, WARP_SIZE))

    def where(self, condition: Number) -> ThreadSet:
        """The threads for which a number is not zero."""
        if type(condition) is int:
            return self.all if condition else 0
        return int.from_bytes(np.packbits(condition, bitorder="little").tobytes(), "little")

    def flags(self, threads: ThreadSet) -> NDArray[np.bool_]:
        """For each thread, whether it is in the set."""
        return _flags(threads, self.count)

    def alike(self, number: Number, threads: ThreadSet) -> list[int]:
        """A set of threads, divided by the number that each has."""
        if type(number) is int:
            return [threads]
        values = set(number[self.flags(threads)].tolist())
        return [threads & self.where(number == each) for each in sorted(values)]

    def lanes(self, mask: int) -> ThreadSet:
        """The threads of all warps whose lanes a mask of 32 bits names."""
        return self._first_lanes * mask & self.all

    def whole_warps(self, threads: ThreadSet) -> ThreadSet:
        """The threads of each warp that has one in the set."""
        warps = (ALL_LANES << first for first in range(0, self.count, WARP_SIZE))
        return sum(each for each in warps if each & threads) & self.all

    def name(self, thread: int) -> str:
        """Such as `thread 5`, or `thread (5, 1)` in a block with rows."""
        width, height, depth = self.shape
        index = (thread % width, thread // width % height, thread // (width * height))
        return f"thread {index if depth > 1 else index[:2] if height > 1 else thread}"


block_with_shape = lru_cache(maxsize=64)(ThreadBlock)


def first(threads: ThreadSet) -> int:
    """The lowest thread of a set that is not empty."""
    return (threads & -threads).bit_length() - 1


@lru_cache(maxsize=1024)
def _flags(threads: ThreadSet, count: int) -> NDArray[np.bool_]:
    packed = np.frombuffer(threads.to_bytes((count + 7) // 8, "little"), np.uint8)
    return np.unpackbits(packed, count=count, bitorder="little").view(np.bool_)
