"""How many warps of a kernel one NVIDIA multiprocessor can hold at once."""

from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from ptxbuild.core.targets import nvptx

REGISTER_FILE = 64 << 10
_REGISTER_BANKS = 4  # Each scheduler has a bank, and a warp cannot straddle two.
_REGISTER_GRAIN = 256  # For a warp.
_FEWEST_REGISTERS = 16


class Multiprocessor(NamedTuple):
    warps: int
    blocks: int
    shared_kib: int
    barriers: int | None = None  # Where blocks can run out of them.
    shared_reserved: int = 1024  # What the driver takes in each block.
    shared_grain: int = 128


MULTIPROCESSORS = {
    75: Multiprocessor(32, 16, 64, shared_reserved=0, shared_grain=256),
    80: Multiprocessor(64, 32, 164),
    86: Multiprocessor(48, 16, 100),
    87: Multiprocessor(48, 16, 164),
    88: Multiprocessor(48, 16, 100),
    89: Multiprocessor(48, 24, 100),
    90: Multiprocessor(64, 32, 228, barriers=64),
    100: Multiprocessor(64, 32, 228, barriers=64),
    101: Multiprocessor(48, 24, 228, barriers=24),
    103: Multiprocessor(64, 32, 228, barriers=64),
    110: Multiprocessor(48, 24, 228, barriers=24),
    120: Multiprocessor(48, 24, 100, barriers=24),
    121: Multiprocessor(48, 24, 100, barriers=24),
}


class Occupancy(NamedTuple):
    warps: int  # On AMD, the waves of one SIMD.
    most_warps: int
    block_size: int | None = None  # The one that this holds for.
    limited_by: str | None = None

    @property
    def fraction(self) -> float:
        return self.warps / self.most_warps


class Demand(NamedTuple):
    registers: int = 0
    shared_bytes: int = 0
    barriers: int = 0


class Step(NamedTuple):
    """What a kernel would have to save for its next higher occupancy."""

    resource: str  # A field of `Demand`.
    saving: int
    occupancy: float

    def __str__(self) -> str:
        unit = "register" if self.resource == "registers" else "byte"
        what = f"{self.saving:,} fewer {unit}{'s' * (self.saving != 1)}"
        return f"{what}{' of shared memory' * (unit == 'byte')} would give {self.occupancy:.0%}"


@lru_cache(maxsize=1024)  # Each check asks again for every kernel.
def best_occupancy(arch: str, demand: Demand, block_size: int | None) -> Occupancy | None:
    """The occupancy at a block size, or else at the largest best one. None for an unknown GPU."""
    if (unit := MULTIPROCESSORS.get(nvptx.generation(arch))) is None:
        return None
    if block_size:
        return _occupancy(unit, demand, block_size)
    best = _at_best_size(unit, demand)
    if best.limited_by is None:
        return best
    # The size is our own choice, so the cause is the resource that holds every size back most.
    alone = {
        "registers": Demand(registers=demand.registers),
        "shared memory": Demand(shared_bytes=demand.shared_bytes),
        "barriers": Demand(barriers=demand.barriers),
    }
    return best._replace(limited_by=min(alone, key=lambda k: _at_best_size(unit, alone[k]).warps))


def next_step(arch: str, demand: Demand, now: Occupancy) -> Step | None:
    """The least saving that gives more warps with the same block, if one resource alone can."""
    unit = MULTIPROCESSORS.get(nvptx.generation(arch))
    if unit is None or now.block_size is None or now.limited_by is None:
        return None
    return least_saving(
        demand, now, lambda less: _occupancy(unit, less, now.block_size or nvptx.WARP_SIZE)
    )


def least_saving(
    demand: Demand, now: Occupancy, occupancy_of: Callable[[Demand], Occupancy]
) -> Step | None:
    """`next_step` for any GPU."""

    def after(resource: str, saving: int) -> Occupancy:
        return occupancy_of(demand._replace(**{resource: getattr(demand, resource) - saving}))

    for resource, least in (("registers", _FEWEST_REGISTERS), ("shared_bytes", 0)):
        savings = range(1, getattr(demand, resource) - least + 1)
        index = bisect_right(savings, now.warps, key=lambda each: after(resource, each).warps)
        if index < len(savings):
            return Step(resource, savings[index], after(resource, savings[index]).fraction)
    return None


def _at_best_size(unit: Multiprocessor, demand: Demand) -> Occupancy:
    sizes = range(nvptx.MAX_THREADS, 0, -nvptx.WARP_SIZE)
    return max((_occupancy(unit, demand, size) for size in sizes), key=lambda each: each.warps)


def _occupancy(unit: Multiprocessor, demand: Demand, block_size: int) -> Occupancy:
    warps = _round_up(block_size, nvptx.WARP_SIZE) // nvptx.WARP_SIZE
    blocks = {"block size": unit.warps // warps if block_size <= nvptx.MAX_THREADS else 0}
    if per_warp := _round_up(demand.registers * nvptx.WARP_SIZE, _REGISTER_GRAIN):
        per_bank = REGISTER_FILE // _REGISTER_BANKS // per_warp
        blocks["registers"] = per_bank * _REGISTER_BANKS // warps
    if shared := _round_up(demand.shared_bytes + unit.shared_reserved, unit.shared_grain):
        blocks["shared memory"] = (unit.shared_kib << 10) // shared
    blocks["block count"] = unit.blocks
    if unit.barriers and demand.barriers:
        blocks["barriers"] = unit.barriers // demand.barriers
    scarcest = min(blocks, key=blocks.__getitem__)
    resident = blocks[scarcest] * warps
    return Occupancy(resident, unit.warps, block_size, scarcest if resident < unit.warps else None)


def _round_up(number: int, grain: int) -> int:
    return -(-number // grain) * grain
