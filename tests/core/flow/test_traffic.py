"""Counts of sectors and of bank conflicts, against a count byte by byte."""

import random
from collections import Counter, defaultdict

import numpy as np
import pytest

from ptxbuild.core.flow.explaining.traffic import Pattern, conflict_ways, requests


def random_access(rng):
    """The width, and the address of each thread that takes part."""
    width, count = rng.choice([1, 2, 4, 8, 16]), rng.choice([1, 8, 20, 32, 48, 96, 256])
    stride, row, pitch = (
        rng.choice([0, 1, 2, 3, 8, 32, 33, -1]),
        rng.choice([4, 16, 32]),
        2 ** rng.randrange(8),
    )
    index = rng.choice(
        [
            lambda t: t * stride,
            lambda t: t % row * stride + t // row * pitch,
            lambda t: t * pitch + (t % 8 ^ t // 8),
            lambda _: rng.randrange(pitch * 4),
        ]
    )
    share, base = (
        rng.choice([1, 1, 0.5]),
        rng.choice([1 << 23, 5 << 44]) + rng.randrange(64) * width,
    )
    threads = [each for each in range(count) if rng.random() < share] or [count - 1]
    return width, {each: base + index(each) * width for each in threads}


def pattern(width, addresses):
    return Pattern.of(np.array(list(addresses)), np.array(list(addresses.values())), width)


def counted_requests(width, addresses):
    warps = defaultdict(set)
    for thread, address in addresses.items():
        warps[thread // 32].update(range(address, address + width))
    return [
        (len({b // 32 for b in used}), (len(used) + 31) // 32, len({b // 128 for b in used}))
        for used in warps.values()
    ]


def counted_ways(width, addresses, is_atomic):
    together = {8: 16, 16: 8}.get(width, 32)
    turns = {
        (thread // together, byte // 4, thread if is_atomic else None)
        for thread, address in addresses.items()
        for byte in range(address, address + width)
    }
    return max(Counter((group, word % 32) for group, word, _ in turns).values())


def test_counts_equal_brute_force():
    rng = random.Random(16)
    for _ in range(1500):
        access = random_access(rng)
        assert requests(pattern(*access)) == counted_requests(*access), access
        for is_atomic in (False, True):
            ways = conflict_ways(pattern(*access), is_atomic)
            assert ways == counted_ways(*access, is_atomic), access


@pytest.mark.parametrize(
    ("width", "stride", "sectors", "ways"),
    [
        (4, 4, 4, 1),
        (4, 0, 1, 1),
        (1, 1, 1, 1),
        (4, 8, 8, 2),
        (4, 128, 32, 32),
        (4, 132, 32, 1),
        (8, 8, 8, 1),
        (8, 128, 32, 16),
        (16, 16, 16, 1),
        (16, 128, 32, 8),
        (16, 144, 32, 1),
    ],
)
def test_well_known_strides(width, stride, sectors, ways):
    access = pattern(width, {lane: 1024 + lane * stride for lane in range(32)})
    assert (requests(access)[0].sectors, conflict_ways(access)) == (sectors, ways)
