"""What one kernel uses of one GPU."""

from typing import Any, NamedTuple

from ptxbuild.core.targets.occupancy import Demand, Occupancy, best_occupancy
from ptxbuild.core.targets.target import Vendor, vendor_of_arch


class Usage(NamedTuple):
    """The registers and memory that one kernel takes on one GPU."""

    kernel: str
    arch: str
    registers: int  # For each thread, as are the spills and the stack.
    spill_bytes: int  # Stored, by the kernel and all that it calls.
    spill_load_bytes: int
    stack_bytes: int
    shared_bytes: int  # For each block, without what a launch adds.
    constant_bytes: int  # For the whole artifact.
    barriers: int = 0
    occupancy: Occupancy | None = None
    is_lower_bound: bool = False  # It is relocatable, and linking may add to its figures.
    is_stack_lower_bound: bool = False  # Recursion or `alloca` may take any amount more.

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Usage":
        usage = cls(*fields)
        return usage._replace(occupancy=usage.occupancy and Occupancy(*usage.occupancy))

    def with_occupancy(self, block_size: int | None) -> "Usage":
        """The usage with its occupancy on an NVIDIA GPU, at that block size or the best one."""
        if self.is_lower_bound:
            return self
        demand = Demand(self.registers, self.shared_bytes, self.barriers)
        return self._replace(occupancy=best_occupancy(self.arch, demand, block_size))

    def launched_with(self, block_size: int | None) -> "Usage":
        is_ours_to_tell = block_size and vendor_of_arch(self.arch) is Vendor.NVIDIA
        return self.with_occupancy(block_size) if is_ours_to_tell else self

    @property
    def summary(self) -> str:
        sizes = {
            "spilled": self.spill_bytes,
            "stack": self.stack_bytes,
            "shared": self.shared_bytes,
            "constant": self.constant_bytes,
        }
        parts = [f"{self.registers} registers"]
        parts += [f"{size:,} B {what}" for what, size in sizes.items() if size]
        parts += ["no bound on the stack"] if self.is_stack_lower_bound else []
        parts += [f"{self.occupancy.fraction:.0%} occupancy"] if self.occupancy else []
        listed = ", ".join(parts)
        return f"at least {listed} before linking" if self.is_lower_bound else listed
