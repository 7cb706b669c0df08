"""Tells which kernels differ between two versions of a project."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from ptxbuild.core.amdgcn.functions import DESCRIPTOR_SUFFIX
from ptxbuild.core.artifacts.formats import format_of_arch
from ptxbuild.core.artifacts.results import Build
from ptxbuild.core.artifacts.sameness import code_digest, without_file_names
from ptxbuild.core.artifacts.symbols import SymbolTable
from ptxbuild.core.targets.usage import Usage


@dataclass(frozen=True, eq=False)
class KernelVersion:
    """One kernel of one version."""

    path: str  # What both versions call its source.
    arch: str
    symbol: str
    table: SymbolTable
    usage: Usage | None = None  # None unless it was measured.

    @property
    def instruction_count(self) -> int:
        return self.table.instruction_count(self.symbol)

    @property
    def variables(self) -> list[str]:
        """The lines that define the data which it uses."""
        names = (each for each in self._reached if not self.table.symbols[each].is_function)
        return [line for name in names for line in self.table.text_of(name).split("\n")]

    def has_code_of(self, other: "KernelVersion") -> bool:
        return self._texts == other._texts or self._digest == other._digest

    @cached_property
    def _reached(self) -> list[str]:
        roots = self.symbol, self.symbol + DESCRIPTOR_SUFFIX
        return self.table.reached_from(each for each in roots if each in self.table.symbols)

    @property
    def _texts(self) -> list[str]:
        return list(map(self.table.text_of, self._reached))

    @cached_property
    def _digest(self) -> str:
        return code_digest(self.table, self._reached)


class Change(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"


class Pair(NamedTuple):
    """A kernel in both versions, or in the one that has it."""

    latest: KernelVersion
    before: KernelVersion | None
    after: KernelVersion | None

    @property
    def change(self) -> Change | None:
        """None for a kernel with the same code, and as far as was measured, the same resources."""
        before, after = self.before, self.after
        if not (before and after):
            return Change.REMOVED if before else Change.ADDED
        # ptxas's options can change these for the same PTX.
        old, new = (_resources(each.usage) for each in (before, after))
        is_same = before.has_code_of(after) and (old == new or not (old and new))
        return None if is_same else Change.CHANGED


def versions_in(path: str, build: Build) -> Iterator[KernelVersion]:
    for arch, text in build.artifacts.items():
        table = SymbolTable(text, format_of_arch(arch))
        yield from (KernelVersion(path, arch, symbol, table) for symbol in table.kernels)


def paired(before: Iterable[KernelVersion], after: Iterable[KernelVersion]) -> list[Pair]:
    """Matches kernels within each source, and then those that went from one source to another."""
    old, new = _by_name(before), _by_name(after)
    pairs = [p for name in {**new, **old} for p in _pairs(old.get(name, []), new.get(name, []))]
    return sorted(pairs, key=lambda pair: pair.latest.path)


def _by_name(kernels: Iterable[KernelVersion]) -> dict[tuple[str, str], list[KernelVersion]]:
    grouped: dict[tuple[str, str], list[KernelVersion]] = {}
    for each in kernels:
        grouped.setdefault((each.arch, without_file_names(each.symbol)), []).append(each)
    return grouped


def _pairs(old: Sequence[KernelVersion], new: Sequence[KernelVersion]) -> Iterator[Pair]:
    """The pairs among kernels of one name."""
    gone, arrived = {each.path: each for each in old}, []
    for each in new:
        if same_place := gone.pop(each.path, None):
            yield Pair(each, same_place, each)
        else:
            arrived.append(each)
    unmatched = []
    for each in arrived:
        if moved := next(filter(each.has_code_of, gone.values()), None):
            yield Pair(each, gone.pop(moved.path), each)
        else:
            unmatched.append(each)
    for each in unmatched:
        is_clear = len(gone) == len(unmatched) == 1
        yield Pair(each, gone.popitem()[1] if is_clear else None, each)
    yield from (Pair(each, each, None) for each in gone.values())


def _resources(usage: Usage | None) -> tuple[int, ...]:
    if usage is None:
        return ()
    return usage.registers, usage.spill_bytes, usage.stack_bytes, usage.shared_bytes
