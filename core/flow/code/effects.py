"""What an instruction does beside giving a result."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from ptxbuild.core.ptx.opcodes import Opcode
from ptxbuild.core.targets.nvptx import DRIVER_FUNCTIONS

_MATRIX_SHAPE = re.compile(r"m(\d+)n(\d+)k(\d+)")


class Effect(Enum):
    NONE = auto()
    BRANCH = auto()
    EXIT = auto()
    TRAP = auto()
    ACCESS = auto()  # `access_form` says more.
    BARRIER = auto()  # `bar` and `barrier`, on the block or a part of it.
    WAIT = auto()  # For other threads, by an mbarrier or for the cluster.
    WARP = auto()  # A warp's lanes meet.
    COMMIT_COPIES = auto()
    AWAIT_COPIES = auto()
    HAND_OVER_COPIES = auto()  # To an mbarrier.
    UNSEEN_WRITE = auto()
    UNKNOWN = auto()  # A call that may do anything.


class AccessForm(NamedTuple):
    """How an opcode touches memory."""

    address: int  # Which operand that is.
    width: int  # Bytes for each thread. 0 if an operand says.
    writes: bool
    is_atomic: bool = False
    lanes: int = 32  # Only the first so many of a warp give addresses.


_BY_NAME = {
    "bra": Effect.BRANCH,
    "ret": Effect.EXIT,
    "exit": Effect.EXIT,
    "trap": Effect.TRAP,
    "brkpt": Effect.TRAP,
    **dict.fromkeys(
        ("shfl", "vote", "match", "redux", "elect", "activemask", "mma", "movmatrix"), Effect.WARP
    ),
}


def call_effect(operands: list[str]) -> Effect:
    """That of a call whose callee's instructions are not known."""
    if "__assertfail" in operands:
        return Effect.TRAP
    return Effect.UNKNOWN if set(DRIVER_FUNCTIONS).isdisjoint(operands) else Effect.NONE


@lru_cache(maxsize=8192)
def effect_of(opcode: Opcode) -> Effect:
    if opcode.name in ("bar", "barrier"):
        if opcode.has("cluster"):
            return Effect.WAIT if opcode.has("wait") else Effect.NONE
        return Effect.WARP if opcode.has("warp") else Effect.BARRIER
    if access_form(opcode):
        return Effect.ACCESS
    if opcode.name == "cp" and not opcode.has("bulk"):
        if opcode.has("mbarrier"):
            return Effect.HAND_OVER_COPIES
        return Effect.COMMIT_COPIES if opcode.has("commit_group") else Effect.AWAIT_COPIES
    if opcode.name in (
        "cp",
        "st",
        "red",
        "stmatrix",
        "tcgen05",
        "tensormap",
        "clusterlaunchcontrol",
    ):
        return Effect.UNSEEN_WRITE
    return (
        Effect.WARP if opcode.name in ("wmma", "wgmma") else _BY_NAME.get(opcode.name, Effect.NONE)
    )


@lru_cache(maxsize=8192)
def access_form(opcode: Opcode) -> AccessForm | None:
    if (
        opcode.space == "param"
        or opcode.has("bulk")
        or (opcode.has("async") and opcode.name != "cp")
    ):
        return None
    width = opcode.elements * opcode.bits // 8
    is_ordered = opcode.has("relaxed", "acquire", "release", "mmio")
    match opcode.name:
        case "ld" | "ldu":
            return AccessForm(1, width, writes=False, is_atomic=is_ordered)
        case "st":
            return AccessForm(0, width, writes=True, is_atomic=is_ordered)
        case "atom" | "red":
            return AccessForm(int(opcode.name == "atom"), width, writes=True, is_atomic=True)
        case "cp" if opcode.has("ca", "cg"):
            return AccessForm(0, 0, writes=True)
        case "mbarrier" if not opcode.has("inval", "pending_count"):
            has_result = opcode.has("arrive", "arrive_drop") or awaits_mbarrier(opcode)
            return AccessForm(int(has_result), 8, writes=True, is_atomic=not opcode.has("init"))
        case "ldmatrix" | "stmatrix" if opcode.has("m8n8"):
            lanes = 32 if opcode.has("x4") else 16 if opcode.has("x2") else 8
            is_store = opcode.name == "stmatrix"
            return AccessForm(int(not is_store), 16, writes=is_store, lanes=lanes)
        case "wmma" if opcode.has("load", "store"):
            return _fragment_form(opcode)
    return None


def _fragment_form(opcode: Opcode) -> AccessForm | None:
    """A matrix in memory, as if each lane took one of its rows or columns."""
    if not (shape := _MATRIX_SHAPE.search(opcode.text)):
        return None
    m, n, k = map(int, shape.groups())
    rows, columns = (m, k) if opcode.has("a") else (k, n) if opcode.has("b") else (m, n)
    lanes, length = (rows, columns) if opcode.has("row") else (columns, rows)
    is_store = opcode.has("store")
    return AccessForm(int(not is_store), length * opcode.bits // 8, is_store, lanes=min(lanes, 32))


def awaits_mbarrier(opcode: Opcode) -> bool:
    return opcode.name == "mbarrier" and opcode.has("try_wait", "test_wait")


def acquires(opcode: Opcode) -> bool:
    """Whether an access may learn that another thread has finished something."""
    return opcode.has("acquire", "acq_rel")


def names_lanes(opcode: Opcode) -> bool:
    """Whether its last operand is a mask of the lanes that meet."""
    return opcode.has("sync") and not opcode.has("aligned")
