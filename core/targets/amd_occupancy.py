"""How many waves of a kernel one SIMD of an AMD GPU can hold at once."""

from typing import NamedTuple

from ptxbuild.core.targets import amdgpu
from ptxbuild.core.targets.occupancy import Occupancy

# The first prefix that fits counts.
_MOST_WAVES = {
    "gfx90a": 8, "gfx94": 8, "gfx95": 8, "gfx9-4": 8, "gfx101": 20, "gfx10-1": 20, "gfx1": 16,
    "gfx": 10,
}  # fmt: skip
_WITH_ONE_FILE_FOR_BOTH_KINDS = ("gfx90a", "gfx94", "gfx95", "gfx9-4")
_WITH_LARGER_FILE = ("gfx1100", "gfx1101", "gfx1151", "gfx120", "gfx12-generic")
# The most scalar registers that allow 10 waves, 9 waves, and so on.
_SCALAR_STEPS = {("gfx6", "gfx7"): (48, 56, 64, 72, 80), ("gfx8", "gfx9"): (80, 88, 100)}
_BARRIERS = 16  # For one compute unit. A workgroup of several waves takes one.


class AmdFigures(NamedTuple):
    """What a kernel for AMD has beyond the figures of any GPU."""

    scalar_registers: int
    vector_registers: int
    accumulator_registers: int
    wave_size: int
    spans_two_units: bool  # Its workgroups run on a pair of compute units, as is usual from gfx10.
    most_threads: int
    most_waves: int | None = None  # Where its attributes allow fewer than its resources do.


def amd_occupancy(
    arch: str, figures: AmdFigures, registers: int, lds_bytes: int, block_size: int | None
) -> Occupancy:
    """The occupancy at a block size, or else at the largest best one."""
    most = next(count for prefix, count in _MOST_WAVES.items() if arch.startswith(prefix))
    units = 2 if figures.spans_two_units else 1
    is_half_unit = arch.startswith("gfx1") and units == 1 and not arch.startswith("gfx125")
    simds = 2 if is_half_unit else 4
    per_simd = {
        "vector registers": _waves_by_vector_registers(arch, registers, figures.wave_size),
        "scalar registers": _waves_by_scalar_registers(arch, figures.scalar_registers) or most,
        "attributes": figures.most_waves or most,
    }

    def at(size: int) -> Occupancy:
        waves = -(-size // figures.wave_size)
        groups = {"LDS": amdgpu.lds_limit(arch) * units // lds_bytes} if lds_bytes else {}
        if lds_bytes > amdgpu.lds_limit(arch):
            groups["LDS"] = 0
        groups |= {name: count * simds // waves for name, count in per_simd.items() if count < most}
        groups["block size"] = most * simds // waves
        groups |= {"block count": _BARRIERS * units} if waves > 1 else {}
        scarcest = min(groups, key=groups.__getitem__)
        resident = -(-groups[scarcest] * waves // simds)
        return Occupancy(resident, most, size, scarcest if resident < most else None)

    if block_size:
        return at(block_size)
    by_size = list(map(at, range(figures.most_threads, 0, -figures.wave_size)))
    return max(by_size, key=lambda each: (each.warps, each.limited_by != "block size"))


def _waves_by_vector_registers(arch: str, registers: int, wave_size: int) -> int:
    if arch.startswith(_WITH_ONE_FILE_FOR_BOTH_KINDS):
        size, grain = 512, 8
    elif not arch.startswith("gfx1"):
        size, grain = 256, 4
    else:
        size, grain = (768, 12) if arch.startswith(_WITH_LARGER_FILE) else (512, 8)
        grain = 4 if arch.startswith(("gfx101", "gfx10-1")) else grain
        size, grain = (each * 64 // wave_size for each in (size, grain))
    return max(size // (-(-max(registers, 1) // grain) * grain), 1)


def _waves_by_scalar_registers(arch: str, registers: int) -> int | None:
    """None from gfx10 on, where every wave has all of its own."""
    steps = next((each for names, each in _SCALAR_STEPS.items() if arch.startswith(names)), None)
    return 10 - sum(registers > step for step in steps) if steps else None
