"""What one kernel uses of one GPU."""

from typing import Any, NamedTuple

from ptxbuild.core.targets.amd_occupancy import AmdFigures, amd_occupancy
from ptxbuild.core.targets.occupancy import (
    Demand,
    Occupancy,
    Step,
    best_occupancy,
    least_saving,
    next_step,
)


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
    amd: AmdFigures | None = None

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Usage":
        usage = cls(*fields)
        occupancy = usage.occupancy and Occupancy(*usage.occupancy)
        return usage._replace(occupancy=occupancy, amd=usage.amd and AmdFigures(*usage.amd))

    def with_occupancy(self, block_size: int | None) -> "Usage":
        """The usage with its occupancy at that block size, or at the best one."""
        if self.is_lower_bound:
            return self
        if self.amd:
            return self._replace(occupancy=self._on_amd(self.amd, self._demand, block_size))
        return self._replace(occupancy=best_occupancy(self.arch, self._demand, block_size))

    def launched_with(self, block_size: int | None) -> "Usage":
        return self.with_occupancy(block_size) if block_size else self

    @property
    def next_step(self) -> Step | None:
        """What would raise the occupancy. Shared memory of unknown size could spoil any saving."""
        now, amd = self.occupancy, self.amd
        if now is None or self.dynamic_shared_bytes is None:
            return None
        if amd:
            return least_saving(self._demand, now, lambda d: self._on_amd(amd, d, now.block_size))
        return next_step(self.arch, self._demand, now)

    def _on_amd(self, amd: AmdFigures, demand: Demand, block_size: int | None) -> Occupancy:
        return amd_occupancy(self.arch, amd, demand.registers, demand.shared_bytes, block_size)

    @property
    def registers_by_kind(self) -> str:
        if not (amd := self.amd):
            return f"{self.registers} registers"
        accumulators = f", {amd.accumulator_registers} AGPRs" * bool(amd.accumulator_registers)
        return f"{amd.scalar_registers} SGPRs, {amd.vector_registers} VGPRs{accumulators}"

    @property
    def _demand(self) -> Demand:
        shared = self.shared_bytes + (self.dynamic_shared_bytes or 0)
        return Demand(self.registers, shared, self.barriers)

    @property
    def summary(self) -> str:
        shared = "LDS" if self.amd else "shared"
        sizes = {
            "spilled": self.spill_bytes,
            "stack": self.stack_bytes,
            shared: self.shared_bytes,
            f"dynamic {shared}": self.dynamic_shared_bytes,
            "constant": self.constant_bytes,
        }
        parts = [self.registers_by_kind]
        parts += [f"{size:,} B {what}" for what, size in sizes.items() if size]
        parts += ["no bound on the stack"] if self.is_stack_lower_bound else []
        is_open = self.dynamic_shared_bytes is None
        parts += ["dynamic shared memory of unknown size"] if is_open else []
        if self.occupancy:
            parts.append(f"{'at most ' * is_open}{self.occupancy.fraction:.0%} occupancy")
            if self.amd and self.occupancy.limited_by:
                parts.append(f"limited by {self.occupancy.limited_by}")
        listed = ", ".join(parts)
        return f"at least {listed} before linking" if self.is_lower_bound else listed
