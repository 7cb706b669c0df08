"""Follows an access's pointer back through the code, to where it is made."""

from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.flow.code.effects import access_form
from ptxbuild.core.flow.code.listing import Instruction, base_and_offset, declared_name
from ptxbuild.core.flow.code.variables import Variable
from ptxbuild.core.flow.running.program import Program

# The operands that may hold the pointer, as opposed to an offset.
_CARRIERS = {
    "mov": slice(1, 2),
    "cvta": slice(1, 2),
    "cvt": slice(1, 2),
    "sub": slice(1, 2),
    "and": slice(1, 2),
    "or": slice(1, 3),
    "add": slice(1, 3),
    "selp": slice(1, 3),
    "mad": slice(3, 4),
}
_FETCHES = frozenset({"ld", "ldu", "atom", "shfl", "call"})
_STACK_POINTERS = ("%SP", "%SPL")  # Compilers add each array's offset to one of these.


class Root(NamedTuple):
    """Where a pointer's trail ends."""

    instruction: Instruction
    space: str | None  # None if the code does not tell.
    variable: Variable | None = None

    @property
    def cause(self) -> str:
        """Why the space is not known, as what is said of the pointer."""
        causes = {"call": "is the result of a call", "shfl": "comes from another lane"}
        return causes.get(self.instruction.opcode.name, "is loaded from memory")


def address_register(access: Instruction) -> str:
    form = access_form(access.opcode)
    assert form, "only an access has an address"
    return base_and_offset(access.operands[form.address])[0]


def pointer_roots(program: Program, access: Instruction) -> list[Root]:
    """Each place that the pointer may come from."""
    waiting = [(address_register(access), access, access.opcode.space)]
    roots, seen = [], set()
    for name, user, space in waiting:  # It grows as we go.
        if variable := program.listing.variables.get(name) or _stack_at(program, name):
            roots.append(Root(user, variable.space, variable))
        elif name not in seen:
            seen.add(name)
            for setter in program.setters(name):
                form = setter.opcode
                if form.name in _CARRIERS:
                    known = space or (form.space if form.name == "cvta" else None)
                    waiting += ((e, setter, known) for e in setter.operands[_CARRIERS[form.name]])
                elif form.name == "call" or (form.name in _FETCHES and form.bits == 64):
                    is_argument = form.space == "param"
                    roots.append(Root(setter, space or ("global" if is_argument else None)))
    return roots


def accesses_in(program: Program, *spaces: str | None) -> Iterator[tuple[Instruction, int]]:
    """The accesses that name one of these spaces, each with the number of loops around it."""
    for block in program.blocks:
        for each in block.instructions:
            if each.opcode.space in spaces and access_form(each.opcode):
                yield each, len(block.loops)


def _stack_at(program: Program, register: str) -> Variable | None:
    """The variable with all of a function's local arrays, if the register points to it."""
    if declared_name(register) not in _STACK_POINTERS:
        return None
    setters = program.setters(register.replace("%SPL", "%SP").replace("%SP", "%SPL"))
    return program.listing.variables.get(setters[0].operands[1]) if setters else None
