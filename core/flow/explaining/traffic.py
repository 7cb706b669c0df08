"""What one access costs each warp: sectors of global memory, and turns at shared memory's banks."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ptxbuild.core.flow.running.values import Vector
from ptxbuild.core.targets.nvptx import WARP_SIZE

SECTOR_BYTES = 32
LINE_BYTES = 128  # Of the cache. It is also what all banks together give in one turn.
_BANKS = 32
_WORD_BYTES = 4


class Pattern(NamedTuple):
    """The addresses of an access, from the line of the first. Many accesses have the same."""

    packed_threads: bytes
    packed_offsets: bytes
    width: int  # Bytes for each thread. Addresses are multiples of it, or else the GPU faults.

    @classmethod
    def of(cls, threads: Vector, addresses: Vector, width: int) -> "Pattern":
        offsets = addresses - (int(addresses[0]) & -LINE_BYTES)
        return cls(threads.astype(np.int64, copy=False).tobytes(), offsets.tobytes(), width)

    @property
    def threads(self) -> Vector:
        return np.frombuffer(self.packed_threads, np.int64)

    @property
    def offsets(self) -> Vector:
        return np.frombuffer(self.packed_offsets, np.int64)


class Request(NamedTuple):
    """What one warp asks of global memory."""

    sectors: int
    ideal: int  # The sectors that the same bytes would take side by side.
    lines: int

    @property
    def excess(self) -> float:
        return self.sectors / self.ideal


@lru_cache(maxsize=1024)
def typical_request(pattern: Pattern) -> Request:
    """That of the median warp, by its excess."""
    ranked = sorted(requests(pattern), key=lambda each: each.excess)
    return ranked[(len(ranked) - 1) // 2]


def requests(pattern: Pattern) -> list[Request]:
    """One for each warp that takes part."""
    warps, offsets = pattern.threads // WARP_SIZE, pattern.offsets
    sectors, elements, lines = (
        np.bincount(_distinct(warps, offsets // size)[0]).tolist()
        for size in (SECTOR_BYTES, pattern.width, LINE_BYTES)
    )
    ideals = (-(-each * pattern.width // SECTOR_BYTES) for each in elements)
    return [Request(*each) for each in zip(sectors, ideals, lines, strict=True) if each[0]]


@lru_cache(maxsize=1024)
def conflict_ways(pattern: Pattern, is_atomic: bool = False) -> int:
    """The most turns that one bank needs for the lanes that are served together.

    Those are a warp, or a half for 8 bytes, or a quarter for 16. Lanes that take one word share a
    turn, unless the access is atomic.
    """
    size = max(pattern.width, _WORD_BYTES)
    together = _BANKS * _WORD_BYTES // size
    groups, elements = pattern.threads // together, pattern.offsets // size
    if not is_atomic:
        groups, elements = _distinct(groups, elements)
    return int(np.bincount(groups * together + elements % together).max())


def _distinct(groups: Vector, numbers: Vector) -> tuple[Vector, Vector]:
    """The pairs of a group and a number, each once."""
    order = np.lexsort((numbers, groups))
    groups, numbers = groups[order], numbers[order]
    is_new = np.ones(len(order), np.bool_)
    is_new[1:] = (groups[1:] != groups[:-1]) | (numbers[1:] != numbers[:-1])
    return groups[is_new], numbers[is_new]
