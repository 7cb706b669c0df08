"""How a kernel is launched."""

from typing import NamedTuple

Shape = tuple[int, int, int]


class Launch(NamedTuple):
    """What is known of one way to launch a kernel. None stands for what is not."""

    block: Shape | None = None
    dynamic_shared: int | None = None  # Bytes for each block.

    def over(self, weaker: "Launch") -> "Launch":
        shared = weaker.dynamic_shared if self.dynamic_shared is None else self.dynamic_shared
        return Launch(self.block or weaker.block, shared)
