"""An integer division by a variable that takes a large part of a loop's time.

A GPU has no instruction for it. ptxas writes about 20 for a quotient or remainder of 32 bits, and
about 80 for one of 64 bits. Division by a constant becomes a multiplication, and is not reported.

## Example

```cuda
__global__ void repeat(float *out, const float *in, size_t period, size_t n) {
  for (size_t i = threadIdx.x; i < n; i += blockDim.x) out[i] = in[i % period];
}
```

## Fix

Step the quotient and the remainder along with the loop. Or make the divisor a constant, use 32
bits, or multiply by a reciprocal that the host has worked out.

```cuda
template <unsigned Period> __global__ void repeat(float *out, const float *in, size_t n) {
  for (size_t i = threadIdx.x; i < n; i += blockDim.x) out[i] = in[i % Period];
}
template __global__ void repeat<48>(float *, const float *, size_t);
```
"""

from collections import defaultdict
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.flow.code.control import Loop
from ptxbuild.core.flow.code.listing import Instruction
from ptxbuild.core.flow.code.variables import integer
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.judging.suspicions import KernelFinding
from ptxbuild.core.flow.running.program import Program
from ptxbuild.core.ptx.opcodes import is_integer
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_DIVISIONS = ("div", "rem")
_NARROW_INSTRUCTIONS = 20
_WIDE_INSTRUCTIONS = 80
_LEAST_SHARE = 1 / 4  # Of the loop's instructions, with those of the loops in it.
_MAX_RELATED = 8
_INNER_ROUNDS = 32  # A guess.


def _find(study: Study) -> Iterator[KernelFinding]:
    program = study.program
    by_loop: defaultdict[Loop, list[Instruction]] = defaultdict(list)
    for block in (each for each in program.blocks if each.loops):
        for each in block.instructions:
            if each.opcode.name in _DIVISIONS and _is_slow(each, block.loops[-1], program):
                by_loop[block.loops[-1]].append(each)
    by_nest: defaultdict[Loop, list[Instruction]] = defaultdict(list)
    for loop, divisions in sorted(by_loop.items(), key=lambda each: -len(each[0].header.loops)):
        # Compilers put a narrow one beside each wide one, for numbers that turn out small.
        divisions = [each for each in divisions if each.opcode.bits == 64] or divisions
        divisions = [each for each in divisions if not _divides_data(each, program)]
        cost = sum(map(_instructions, divisions))
        if cost >= _LEAST_SHARE * (cost + _size(loop, program)):
            by_nest[loop.header.loops[0]] += divisions
    # Unrolling makes many of one, and in IR and PTX each has a line of its own.
    for first, *others in by_nest.values():
        related = [(each, "another division in these loops") for each in others[:_MAX_RELATED]]
        yield _finding(first, program)._replace(related=related)


def _is_slow(division: Instruction, loop: Loop, program: Program) -> bool:
    """Whether it is one of integers, by a variable, that cannot be moved out of the loop."""
    if not is_integer(division.opcode.types[-1]) or _is_constant(division.operands[2], program):
        return False
    setters = (each for name in division.inputs for each in program.setters(name))
    return any(loop in program.loops_around(each) for each in setters)


def _divides_data(division: Instruction, program: Program) -> bool:
    """Whether both numbers are elements that the loop loads, so that dividing is its very job."""

    def is_element(name: str) -> bool:
        setters = program.setters(name)
        if len(setters) == 1 and setters[0].opcode.name in ("cvt", "and"):
            setters = program.setters(setters[0].operands[1])
        return bool(setters) and all(
            e.opcode.name == "ld" and program.loops_around(e) for e in setters
        )

    return all(map(is_element, division.operands[1:]))


def _is_constant(operand: str, program: Program) -> bool:
    setters = program.setters(operand)
    if len(setters) == 1 and setters[0].opcode.name == "mov":
        operand = setters[0].operands[1]
    return operand == "WARP_SZ" or integer(operand) is not None


def _instructions(division: Instruction) -> int:
    return _WIDE_INSTRUCTIONS if division.opcode.bits == 64 else _NARROW_INSTRUCTIONS


def _size(loop: Loop, program: Program) -> int:
    blocks = program.blocks[loop.header.index : loop.end.index]
    return sum(len(e.instructions) * (1 if e.loops[-1] is loop else _INNER_ROUNDS) for e in blocks)


def _has_bypass(division: Instruction, program: Program) -> bool:
    """Whether a branch leads small numbers to a narrow division instead."""
    own = program.block_of(division)
    for block in program.blocks[max(own.index - 2, 0) : own.index]:
        if block.branch and own in block.successors:
            beside = (
                e for other in block.successors if other is not own for e in other.instructions
            )
            if any(e.opcode.name in _DIVISIONS and e.opcode.bits == 32 for e in beside):
                return True
    return False


def _finding(division: Instruction, program: Program) -> KernelFinding:
    if division.opcode.bits < 64:
        message = (
            f"this division by a variable takes about {_NARROW_INSTRUCTIONS} instructions in each"
            " round; make the divisor a constant, use a mask or shift for a power of two, or"
            " multiply by a reciprocal"
        )
        return KernelFinding(division, message, cost=_NARROW_INSTRUCTIONS)
    bypass = _has_bypass(division, program)
    least = (
        f", or {_NARROW_INSTRUCTIONS} and a branch if both numbers fit 32 bits" if bypass else ""
    )
    message = (
        f"this 64-bit division takes about {_WIDE_INSTRUCTIONS} instructions in each round{least};"
        " use 32 bits, make the divisor a constant, or step the result with the loop"
    )
    return KernelFinding(division, message, cost=_WIDE_INSTRUCTIONS)


RULE = Rule(Severity.HINT, in_kernel=_find, vendor=Vendor.NVIDIA, is_performance=True)
