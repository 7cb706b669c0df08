"""Floats that are widened to double precision for some arithmetic, and then narrowed again.

In C++ a literal such as `0.5` is a double, and makes the arithmetic around it double too. Most GPUs
run that at 1/32 or 1/64 of the rate of floats. Nothing is said where doubles are loaded or stored,
or where floats are only summed into one, since that is done on purpose.

## Example

```cuda
__global__ void fade(float *values) {
  values[threadIdx.x] = 0.9 * values[threadIdx.x] + 0.1;
}
```

## Fix

Give literals the suffix `f`, and call `expf` rather than `exp` on a double.

```cuda
__global__ void fade(float *values) {
  values[threadIdx.x] = 0.9f * values[threadIdx.x] + 0.1f;
}
```
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.flow.code.listing import Instruction
from ptxbuild.core.flow.explaining.pointers import pointer_roots
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.judging.suspicions import KernelFinding
from ptxbuild.core.flow.running.program import Program
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.nvptx import generation
from ptxbuild.core.targets.target import Vendor

_WIDENING, _NARROWING = ["f64", "f32"], ["f32", "f64"]
_MOVES = frozenset({"mov", "selp"})
_LITERAL = re.compile(r"0[dD](?!0+$)\w{16}")
# How many float operations a GPU does in the time of one double, by its generation.
_RATES = {
    **dict.fromkeys((60, 70, 80, 90, 100), 2),
    **dict.fromkeys((50, 52, 53, 61, 62, 75), 32),
    **dict.fromkeys((86, 87, 89, 120), 64),
}


def _find(study: Study) -> Iterator[KernelFinding]:
    program = study.program
    code = [each for block in program.blocks for each in block.instructions]
    if not (widenings := [each for each in code if each.opcode.types == _WIDENING]):
        return
    if any(map(_holds_double, code)):
        return
    users: defaultdict[str, list[Instruction]] = defaultdict(list)
    for instruction in code:
        for name in instruction.inputs:
            users[name].append(instruction)
    seen: set[Instruction] = set()
    rate = _RATES.get(generation(study.arch))
    for widening in (each for each in widenings if each not in seen):
        seen |= (chain := _chain(widening, users, program))
        work = [each for each in code if each in chain and _is_double_work(each)]
        if blamed := _blamed(chain, work, program):
            pace = f", which {study.arch} runs at 1/{rate} of the rate of floats" if rate else ""
            message = (
                f"a float is widened here for {len(work)} instructions in double precision{pace};"
                " write literals as floats, such as `0.5f`, and call the float functions"
            )
            yield KernelFinding(blamed, message, cost=len(work) * (rate or 1))


def _chain(
    widening: Instruction, users: Mapping[str, list[Instruction]], program: Program
) -> set[Instruction]:
    """All that the widened value passes before it is no double, and the other doubles' sources."""
    chain, waiting = {widening}, [widening]
    while waiting:
        opcode, found = (instruction := waiting.pop()).opcode, list[Instruction]()
        is_end = opcode.name in ("setp", "ld", "st") or (
            opcode.name == "cvt" and opcode.types[0] != "f64"
        )
        if not is_end:
            found += (user for name in instruction.results for user in users.get(name, ()))
        if opcode.bits == 64 and opcode.name not in ("ld", "st", "cvt"):
            setters = (each for name in instruction.inputs for each in program.setters(name))
            found += (each for each in setters if each.opcode.name != "setp")
        waiting += set(found) - chain
        chain.update(found)
    return chain


def _is_double_work(instruction: Instruction) -> bool:
    opcode = instruction.opcode
    return "f64" in opcode.types and opcode.name not in _MOVES and opcode.space is None


def _blamed(
    chain: set[Instruction], work: list[Instruction], program: Program
) -> Instruction | None:
    """The first arithmetic on a literal, unless the doubles are meant."""
    if any(e.opcode.name in ("st", "atom", "red") or _loads_double(e, program) for e in chain):
        return None
    is_narrowed = any(each.opcode.types == _NARROWING for each in work)
    # A comparison alone is small, and is also how a double is rounded to a 16-bit float.
    arithmetic = (each for each in work if each.opcode.name != "setp")
    on_literals = (each for each in arithmetic if _takes_literal(each, program))
    return next((each for each in on_literals if is_narrowed or program.loops_around(each)), None)


def _holds_double(instruction: Instruction) -> bool:
    """Whether it shows that the kernel's data or arguments are doubles."""
    opcode = instruction.opcode
    is_own = opcode.space in ("global", "shared", "param") and not opcode.has("nc")
    return is_own and opcode.types == ["f64"]


def _loads_double(instruction: Instruction, program: Program) -> bool:
    """Loads from a variable do not count, since math functions have tables."""
    opcode = instruction.opcode
    if opcode.name != "ld" or opcode.bits != 64:
        return False
    roots = pointer_roots(program, instruction) if opcode.has("nc") else []
    return not any(each.variable for each in roots)


def _takes_literal(instruction: Instruction, program: Program) -> bool:
    setters = (program.setters(name) for name in instruction.inputs)
    moved = (each[0].operands[-1] for each in setters if len(each) == 1)
    return any(map(_LITERAL.fullmatch, (*instruction.operands, *moved)))


RULE = Rule(Severity.HINT, in_kernel=_find, vendor=Vendor.NVIDIA, is_performance=True)
