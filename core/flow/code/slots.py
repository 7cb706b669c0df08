"""Follows the variables that unoptimised code keeps in a function's frame, as if in registers."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.flow.code.effects import Effect
from ptxbuild.core.flow.code.listing import Instruction, Listing, base_and_offset, declared_name
from ptxbuild.core.flow.code.variables import integer
from ptxbuild.core.ptx.opcodes import parse_opcode

_FRAME_POINTERS = ("%SP", "%SPL")  # LLVM's generic address of a frame, and its local one.
_REGISTER_BITS = {"%rd": 64, "%rs": 16}


class Slot(NamedTuple):
    """Bytes of a frame that are always loaded and stored as one number."""

    frame: str  # Its pointer, which differs for each call.
    offset: int
    width: int

    @property
    def register(self) -> str:
        return f"{self.frame}${self.offset}"


class Slots:
    """The slots of all frames of a kernel. Raises UnfollowableError."""

    def __init__(self, listing: Listing) -> None:
        self._by_access: dict[Instruction, Slot] = {}
        users: defaultdict[tuple[str, int], set[Slot | None]] = defaultdict(set)  # Of each byte.
        taken: defaultdict[str, set[int]] = defaultdict(set)  # The offsets that pointers lead to.
        has_frames = any(each.space == "local" for each in listing.variables.values())
        for each in listing.instructions if has_frames and listing.kernel.is_generated else ():
            if each.effect is not Effect.ACCESS:
                for frame, offset in _addresses_taken(each):
                    taken[frame].add(offset)
            elif slot := _slot_of(each):
                self._by_access[each] = slot
                for byte in range(slot.offset, slot.offset + slot.width):
                    users[slot.frame, byte].add(slot if each.opcode.elements == 1 else None)
        stored = {slot for each, slot in self._by_access.items() if each.opcode.name == "st"}
        loaded = {slot for each, slot in self._by_access.items() if each.opcode.name == "ld"}
        self._followed = {
            slot
            for slot in stored & loaded
            if slot.offset not in taken[slot.frame]
            and all(users[slot.frame, slot.offset + i] == {slot} for i in range(slot.width))
        }
        # These may be later parts of an array or a structure that a pointer leads to.
        self.exposed = [
            e for e in self._followed if min(taken[e.frame], default=e.offset) < e.offset
        ]

    def __contains__(self, access: Instruction) -> bool:
        """Whether an access names its place in a frame itself, and not through a pointer."""
        return access in self._by_access

    def as_moves(self, instructions: list[Instruction]) -> list[Instruction]:
        """The instructions, with a move for each load or store of a slot."""
        return [self._as_move(each) for each in instructions] if self._followed else instructions

    def _as_move(self, access: Instruction) -> Instruction:
        if (slot := self._by_access.get(access)) is None or slot not in self._followed:
            return access
        one, other = access.operands[:2]
        operands = [slot.register, other] if access.opcode.name == "st" else [one, slot.register]
        bits = access.opcode.bits
        spelling = "mov.b64" if bits == 64 else f"cvt.u{bits}.u{bits}"
        if access.opcode.name == "ld" and access.opcode.has("s8", "s16", "s32"):
            spelling = f"cvt.s{_REGISTER_BITS.get(one[:3], 32)}.s{bits}"
        return Instruction(parse_opcode(spelling), operands, access.function, access.offset)


def _slot_of(access: Instruction) -> Slot | None:
    opcode = access.opcode
    if opcode.name not in ("ld", "st"):
        return None
    base, offset = base_and_offset(access.operands[opcode.name == "ld"])
    is_in_frame = declared_name(base) == _FRAME_POINTERS[0]
    return Slot(base, offset, opcode.elements * opcode.bits // 8) if is_in_frame else None


def _addresses_taken(instruction: Instruction) -> Iterator[tuple[str, int]]:
    """The frame and the offset in it, if the instruction makes a pointer to there."""
    for operand in instruction.operands[1:]:
        name = declared_name(operand) if operand.startswith(_FRAME_POINTERS) else ""
        if name in _FRAME_POINTERS and declared_name(instruction.operands[0]) != _FRAME_POINTERS[0]:
            frame = _FRAME_POINTERS[0] + operand.removeprefix(name)
            yield frame, integer(instruction.operands[-1]) or 0
