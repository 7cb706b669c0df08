"""What a register holds: a number for each thread, and how far those numbers can be trusted.

A number narrower than 64 bits is kept without a sign, and one of 64 bits with one, as NumPy has it.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.int64]
Number: TypeAlias = Any  # An `int` if it cannot differ between threads, and otherwise a `Vector`.
Doubts: TypeAlias = int  # Any of the bits of `Doubt`.

_SIGN = 1 << 63
_ALL_BITS = (1 << 64) - 1


class Doubt:
    """Why a number may be another on a GPU. These are bits of an `int`, since `Flag` is slow."""

    ARGUMENT = 1  # It rests on a sample of the kernel's arguments.
    GRID = 2  # It rests on which block this is.
    DATA = 4  # It rests on a sample of what memory holds.
    MASKED = 8  # The same, but the code has cut that to a range, all of which it must allow for.
    STAND_IN = 16  # It stands for a float, and says only which threads have the same.
    UNKNOWN = 32
    SIGNAL = 64  # Another thread may have set it to tell this one something.
    # A comparison adds these. They tell what a branch on it decides.
    ROUNDS = 128  # Whether all go on, by a size that the kernel may have limits for.
    THREADS = 256  # How many threads go on, by such a size.
    CHOICE = 512  # Which threads go on, by each one's data.

    LOADED = DATA | MASKED
    MEANINGLESS = STAND_IN | UNKNOWN
    LIMITS = ROUNDS | THREADS


class Value(NamedTuple):
    number: Number
    doubt: Doubts = 0

    @property
    def varies(self) -> bool:
        """Whether it may differ between threads."""
        return type(self.number) is not int

    def of(self, thread: int) -> int:
        return int(self.number[thread] if self.varies else self.number)


def wrapped(number: Number, bits: int) -> Number:
    """The lowest bits of a number, in the form that registers keep."""
    if bits < 64:
        return number & ((1 << bits) - 1)
    return ((number + _SIGN) & _ALL_BITS) - _SIGN if type(number) is int else number


def signed(number: Number, bits: int) -> Number:
    """The number that a register's bits stand for if they have a sign."""
    return number if bits >= 64 else (number ^ (sign := 1 << (bits - 1))) - sign


def unsigned(number: Number) -> Number:
    """The number that a register's bits stand for if they have no sign."""
    return number & _ALL_BITS if type(number) is int else number.view(np.uint64)


def chosen(condition: Number, if_true: Number, if_false: Number) -> Number:
    if isinstance(condition, int):
        return if_true if condition else if_false
    return np.where(condition, if_true, if_false)


def scrambled(number: Number) -> Number:
    """31 bits that look random, and are the same for the same number."""
    return ((number ^ (number >> 29)) * 0x2545F4914F6CDD1D >> 32) & 0x7FFFFFFF
