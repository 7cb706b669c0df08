"""What the readers of PTX and of AMD's assembly find in a function's code."""

from collections.abc import Mapping
from typing import NamedTuple


class Jump(NamedTuple):
    """A branch, or an instruction that leaves the function."""

    offset: int
    guard: str  # Empty if it is always taken.
    targets: Mapping[int, str]  # The labels that it may lead to, by offset. An exit has none.


def blanked(text: str) -> str:
    """A space for a comment or a string, which leaves the code on its lines."""
    return " " + "\n" * text.count("\n")
