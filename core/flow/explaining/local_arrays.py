"""The arrays and structures that a kernel's PTX has in local memory, and how it uses each."""

from collections import defaultdict
from typing import NamedTuple

from ptxbuild.core.flow.code.listing import Instruction, base_and_offset, elements
from ptxbuild.core.flow.code.variables import Variable, integer
from ptxbuild.core.flow.explaining.pointers import (
    Root,
    accesses_in,
    address_register,
    pointer_roots,
)
from ptxbuild.core.flow.running.program import Program

# The sine and cosine of a huge angle take a rare path, with an array that a table fills.
_LIBRARY_TABLE = "__cudart_i2opi"
_LIBRARY_FUNCTION = "__internal_"
_LONGEST_CHAIN = 16
_WIDEST_NUMBER = 8


class LocalArray(NamedTuple):
    root: Instruction  # It makes the array's address.
    size: int
    indexed: list[Instruction]  # The accesses whose place in it is not a constant.
    passed: list[Instruction]  # Those in other functions than its own.
    is_parameter: bool  # It is a copy of one of the kernel's.
    is_of_math_library: bool


def local_arrays(program: Program) -> list[LocalArray]:
    uses: defaultdict[tuple[Variable, int], dict[Instruction, Root]] = defaultdict(dict)
    for access, _ in accesses_in(program, "local", None):
        for root in pointer_roots(program, access):
            if root.variable and root.space == "local":
                uses[root.variable, _start(root)][access] = root
    arrays = []
    for (variable, start), roots in uses.items():
        later = (other for same, other in uses if same == variable and other > start)
        arrays.append(_array(program, roots, min(later, default=variable.size or 0) - start))
    return arrays


def _start(root: Root) -> int:
    made = root.instruction
    return (made.opcode.name == "add" and integer(made.operands[2])) or 0


def _array(program: Program, roots: dict[Instruction, Root], size: int) -> LocalArray:
    made = next(iter(roots.values())).instruction
    stores = [each for each in roots if each.opcode.name == "st"]
    copies = {each for each in stores if _copies(program, each)}
    copied = sum(each.opcode.elements * each.opcode.bits // 8 for each in copies)
    uses = [each for each in roots if each not in copies]
    is_of_library = all(each.function.startswith(_LIBRARY_FUNCTION) for each in stores) or any(
        _is_beside_table(program, each) for each in stores
    )
    return LocalArray(
        made,
        size,
        indexed=[each for each in uses if not _is_fixed(program, address_register(each))],
        passed=[each for each in uses if each.function != made.function],
        is_parameter=copied > size / 2 or any(map(program.loops_around, copies)),
        is_of_math_library=bool(stores) and is_of_library,
    )


def _is_fixed(program: Program, register: str) -> bool:
    """Whether a register holds a variable's address plus a constant."""
    for _ in range(_LONGEST_CHAIN):
        if len(setters := program.setters(register)) != 1:
            return register in program.listing.variables
        name, (_, *sources) = setters[0].opcode.name, setters[0].operands
        varying = [each for each in sources if integer(each) is None]
        if name not in ("mov", "cvta", "cvt", "add", "or") or len(varying) != 1:
            return False
        (register,) = varying
    return False


def _copies(program: Program, store: Instruction) -> bool:
    """Whether it stores a part of a parameter that is larger than a number."""
    setters = program.setters(elements(store.operands[1])[0])
    if len(setters) != 1 or (setters[0].opcode.name, setters[0].opcode.space) != ("ld", "param"):
        return False
    parameter = program.listing.variables.get(base_and_offset(setters[0].operands[1])[0])
    return parameter is None or (parameter.size or 0) > _WIDEST_NUMBER


def _is_beside_table(program: Program, store: Instruction) -> bool:
    block = program.block_of(store)
    loads = (each for each in block.instructions if block.loops and each.opcode.name == "ld")
    roots = (
        root for e in loads if e.opcode.space == "global" for root in pointer_roots(program, e)
    )
    return any(each.variable and _LIBRARY_TABLE in each.variable.symbol for each in roots)
