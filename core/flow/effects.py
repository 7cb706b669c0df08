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
def effect_of(form: Opcode) -> Effect:
    if form.name in ("bar", "barrier"):
        if form.has("cluster"):
            return Effect.WAIT if form.has("wait") else Effect.NONE
        return Effect.WARP if form.has("warp") else Effect.BARRIER
    if access_form(form):
        return Effect.ACCESS
    if form.name == "cp" and not form.has("bulk"):
        if form.has("mbarrier"):
            return Effect.HAND_OVER_COPIES
        return Effect.COMMIT_COPIES if form.has("commit_group") else Effect.AWAIT_COPIES
    if form.name in ("cp", "st", "red", "stmatrix", "tcgen05", "tensormap", "clusterlaunchcontrol"):
        return Effect.UNSEEN_WRITE
    return Effect.WARP if form.name in ("wmma", "wgmma") else _BY_NAME.get(form.name, Effect.NONE)


@lru_cache(maxsize=8192)
def access_form(form: Opcode) -> AccessForm | None:
    if form.space == "param" or form.has("bulk") or (form.has("async") and form.name != "cp"):
        return None
    width = form.elements * form.bits // 8
    is_ordered = form.has("relaxed", "acquire", "release", "mmio")
    match form.name:
        case "ld" | "ldu":
            return AccessForm(1, width, writes=False, is_atomic=is_ordered)
        case "st":
            return AccessForm(0, width, writes=True, is_atomic=is_ordered)
        case "atom" | "red":
            return AccessForm(int(form.name == "atom"), width, writes=True, is_atomic=True)
        case "cp" if form.has("ca", "cg"):
            return AccessForm(0, 0, writes=True)
        case "mbarrier" if not form.has("inval", "pending_count"):
            has_result = form.has("arrive", "arrive_drop") or awaits_mbarrier(form)
            return AccessForm(int(has_result), 8, writes=True, is_atomic=not form.has("init"))
        case "ldmatrix" | "stmatrix" if form.has("m8n8"):
            lanes = 32 if form.has("x4") else 16 if form.has("x2") else 8
            is_store = form.name == "stmatrix"
            return AccessForm(int(not is_store), 16, writes=is_store, lanes=lanes)
        case "wmma" if form.has("load", "store"):
            return _fragment_form(form)
    return None


def _fragment_form(form: Opcode) -> AccessForm | None:
    """A matrix in memory, as if each lane took one of its rows or columns."""
    if not (shape := _MATRIX_SHAPE.search(form.text)):
        return None
    m, n, k = map(int, shape.groups())
    rows, columns = (m, k) if form.has("a") else (k, n) if form.has("b") else (m, n)
    lanes, length = (rows, columns) if form.has("row") else (columns, rows)
    is_store = form.has("store")
    return AccessForm(int(not is_store), length * form.bits // 8, is_store, lanes=min(lanes, 32))


def awaits_mbarrier(form: Opcode) -> bool:
    return form.name == "mbarrier" and form.has("try_wait", "test_wait")


def acquires(form: Opcode) -> bool:
    """Whether an access may learn that another thread has finished something."""
    return form.has("acquire", "acq_rel")


def names_lanes(form: Opcode) -> bool:
    """Whether its last operand is a mask of the lanes that meet."""
    return form.has("sync") and not form.has("aligned")
