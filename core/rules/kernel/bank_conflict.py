"""An access to shared memory in which lanes wait for each other at one bank.

Shared memory has 32 banks, and consecutive words lie in consecutive banks. A bank gives one word at
a time, so an access that wants N words of one bank takes N turns. Accesses of 8 and 16 bytes are
served by half and quarter warps, and `ldmatrix` by its groups of 8 rows. Nothing is said where data
or an argument decides the banks.

## Example

```cuda
__global__ void flip(const float *in, float *out) { // ptxbuild: block=32,32
  __shared__ float tile[32][32];
  tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 32 + threadIdx.x];
  __syncthreads();
  out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
```

## Fix

Pad each row by the width of one access, or XOR the column with the row.

```cuda
__global__ void flip(const float *in, float *out) { // ptxbuild: block=32,32
  __shared__ float tile[32][33];
  tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 32 + threadIdx.x];
  __syncthreads();
  out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
```
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.flow.code.listing import Instruction
from ptxbuild.core.flow.explaining import strides
from ptxbuild.core.flow.explaining.strides import Spacing, pattern_of, spread_accesses
from ptxbuild.core.flow.explaining.traffic import conflict_ways
from ptxbuild.core.flow.judging.guessed_blocks import assumed_block, holds_for_other_blocks
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.judging.suspicions import KernelFinding
from ptxbuild.core.flow.running.trace import Access, Trace
from ptxbuild.core.flow.running.values import Doubt
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.nvptx import WIDEST_VECTOR
from ptxbuild.core.targets.target import Vendor

_LEAST_WAYS = 4
_LEAST_SHARE = 1 / 5  # Of a loop's instructions.


class _Conflict(NamedTuple):
    ways: int  # In the worst round.
    width: int
    is_steady: bool  # All rounds have as many.


def _find(study: Study) -> Iterator[KernelFinding]:
    for instruction, (access, *_) in spread_accesses(study.trace).items():
        if strides.space_of(access) != "shared":
            continue
        conflict_in = partial(_conflict, study, instruction)
        if (
            (conflict := conflict_in(study.trace))
            and strides.spacing(study, instruction) is Spacing.CODE
            and holds_for_other_blocks(study, conflict_in)
        ):
            message = _message(access, conflict, assumed_block(study))
            yield KernelFinding(instruction, message, cost=conflict.ways)


def _conflict(study: Study, instruction: Instruction, trace: Trace) -> _Conflict | None:
    rounds = spread_accesses(trace).get(instruction)
    if not rounds or not (width := _served_width(rounds[0], trace)):
        return None
    first = rounds[0]
    if any(each.doubt & (Doubt.ARGUMENT | Doubt.LOADED) for each in rounds):
        rounds = [first]  # Only that one is compared with other samples.
    patterns = {pattern_of(each, width) for each in rounds}
    # Atomics on one word take turns too, but no layout would help them.
    plain = [conflict_ways(each) for each in patterns]
    if max(plain) < _LEAST_WAYS and not (min(plain) > 1 and _counts_twice(study, first)):
        return None
    is_atomic = instruction.opcode.name in ("atom", "red")
    ways = {conflict_ways(each, is_atomic) for each in patterns}
    return _Conflict(max(ways), width, len(ways) == 1)


def _counts_twice(study: Study, access: Access) -> bool:
    """Whether even two ways are worth mending: in an innermost loop that does little else."""
    program, instruction = study.program, access.instruction
    # The alignment that `wmma` demands of rows leaves it two ways at best.
    if not (loops := program.loops_around(instruction)) or instruction.opcode.name == "wmma":
        return False
    body = program.blocks[loops[-1].header.index : loops[-1].end.index]
    is_repeated = len(spread_accesses(study.trace).get(instruction, ())) > 1
    spaces = [each.opcode.space for block in body for each in block.instructions]
    is_busy = spaces.count("shared") >= _LEAST_SHARE * len(spaces)
    return is_repeated and is_busy and all(each.loops == loops for each in body)


def _served_width(access: Access, trace: Trace) -> int | None:
    """The bytes that a lane takes once ptxas has joined neighbours. None if that is not known."""
    opcode = access.instruction.opcode
    if opcode.name == "wmma":  # Only these become `ldmatrix`.
        return WIDEST_VECTOR if opcode.bits == 16 and opcode.has("a", "b") else None
    run = strides.vector_runs(trace).get(access.instruction)
    width = run.width if run else access.form.width
    return width if width <= WIDEST_VECTOR else None


def _message(access: Access, conflict: _Conflict, assumption: str) -> str:
    ways, width, is_steady = conflict
    target = access.variable.label if access.variable else "shared memory"
    action = f"store to {target}" if access.form.writes else f"load from {target}"
    padding, stride = max(width, 4), strides.lane_stride(access)
    is_column = is_steady and stride and stride % (2 * padding) == 0
    advice = f"pad each row by {padding} bytes" if is_column else "pad or swizzle the rows"
    return (
        f"this {action} has {'a' if is_steady else 'up to a'}{'n' if ways in (8, 11, 18) else ''}"
        f" {ways}-way bank conflict{assumption}; {advice}, or give neighbouring threads"
        " neighbouring elements"
    )


RULE = Rule(Severity.HINT, in_kernel=_find, vendor=Vendor.NVIDIA, is_performance=True)
