"""What one kernel uses of one GPU."""

from typing import Any, NamedTuple

from ptxbuild.core.targets.occupancy import Demand, Occupancy, Step, best_occupancy, next_step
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
    instructions: int = 0  # In its own PTX or assembly.
    dynamic_shared_bytes: int | None = 0  # None if it uses some, and no launch says how much.

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Usage":
        usage = cls(*fields)
        return usage._replace(occupancy=usage.occupancy and Occupancy(*usage.occupancy))

    def with_occupancy(self, block_size: int | None) -> "Usage":
        """The usage with its occupancy on an NVIDIA GPU, at that block size or the best one."""
        if self.is_lower_bound:
            return self
        return self._replace(occupancy=best_occupancy(self.arch, self._demand, block_size))

    def launched_with(self, block_size: int | None) -> "Usage":
        is_ours_to_tell = block_size and vendor_of_arch(self.arch) is Vendor.NVIDIA
        return self.with_occupancy(block_size) if is_ours_to_tell else self

    @property
    def next_step(self) -> Step | None:
        """What would raise the occupancy. Shared memory of unknown size could spoil any saving."""
        is_known = (
            self.dynamic_shared_bytes is not None and vendor_of_arch(self.arch) is Vendor.NVIDIA
        )
        return (
            next_step(self.arch, self._demand, self.occupancy)
            if self.occupancy and is_known
            else None
        )

    @property
    def _demand(self) -> Demand:
        shared = self.shared_bytes + (self.dynamic_shared_bytes or 0)
        return Demand(self.registers, shared, self.barriers)

    @property
    def summary(self) -> str:
        sizes = {
            "spilled": self.spill_bytes,
            "stack": self.stack_bytes,
            "shared": self.shared_bytes,
            "dynamic shared": self.dynamic_shared_bytes,
            "constant": self.constant_bytes,
        }
        parts = [f"{self.registers} registers"]
        parts += [f"{size:,} B {what}" for what, size in sizes.items() if size]
        parts += ["no bound on the stack"] if self.is_stack_lower_bound else []
        is_open = self.dynamic_shared_bytes is None
        parts += ["dynamic shared memory of unknown size"] if is_open else []
        if self.occupancy:
            parts.append(f"{'at most ' * is_open}{self.occupancy.fraction:.0%} occupancy")
        listed = ", ".join(parts)
        return f"at least {listed} before linking" if self.is_lower_bound else listed
