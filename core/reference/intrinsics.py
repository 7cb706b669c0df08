"""LLVM's intrinsics: their signatures and where they were measured to work.

`python -m tools.intrinsic_table` and its `.amd` write the tables. Every build consults them, so
they are searched in place.
"""

import re
from collections.abc import Sequence
from enum import StrEnum
from functools import cache, lru_cache
from typing import NamedTuple

from ptxbuild.core.reference.sorted_table import SortedTable
from ptxbuild.core.targets import amdgpu
from ptxbuild.core.targets.nvptx import ARCHITECTURES

SIGNATURES = SortedTable("intrinsic_signatures.tsv")
MEASUREMENTS = SortedTable("intrinsic_measurements.tsv")
AMD_MEASUREMENTS = SortedTable("amdgcn_measurements.tsv")

LIST_SEPARATOR = "; "


class Refuser(StrEnum):
    """The tool that refuses an intrinsic on every architecture."""

    NEITHER = ""
    LLVM = "llvm"
    PTXAS = "ptxas"


class VersionSpan(NamedTuple):
    """The PTX versions with which an intrinsic works on one architecture."""

    lowest: int
    highest: int | None = None  # Set only where a later PTX version withdrew the instruction.


class Intrinsic(NamedTuple):
    """An intrinsic's signature and needs. Types are spelled as in IR, apart from overloaded ones.

    Those read `anyint$0`, `anyfloat$0`, `anyvector$0`, `anyptr$0` or `any$0`, numbered in the order
    of the name's suffixes. `$0` repeats such a type, and `element($0)`, `like($0, i1)`,
    `part($0, 2)` and `pointers($0)` derive from it.
    """

    name: str
    results: tuple[str, ...]  # More than one are returned as a structure.
    parameters: tuple[str, ...]
    immediates: dict[int, range | None]  # Positions that take a constant, and its legal values.
    properties: frozenset[str]  # LLVM's, in lower case: convergent, nomem, speculatable...
    overloaded: bool
    support: str = ""  # Such as `sm_80..sm_89:78 sm_90a:80`; read it through the methods.
    lowering: str = ""  # PTX, a statement a line, over the registers %result and %arg0, %arg1...
    note: str = ""  # Why there is no lowering, or what is wrong with it.
    refused_by: Refuser = Refuser.NEITHER

    @property
    def result(self) -> str:
        if len(self.results) > 1:
            return "{ " + ", ".join(self.results) + " }"
        return self.results[0] if self.results else "void"

    @property
    def open_kinds(self) -> list[str]:
        """The kind of type, such as `anyint`, that each suffix of the name selects."""
        return re.findall(r"(any\w*)\$", " ".join(self.results + self.parameters))

    @property
    def works_nowhere(self) -> bool:
        """Whether no GPU can run it. Its architectures and versions are then a relative's."""
        return self.refused_by is not Refuser.NEITHER

    @property
    def architectures(self) -> tuple[str, ...]:
        """NVIDIA's architectures on which it works, oldest first."""
        return tuple(_version_spans(self.support))

    @property
    def amd_architectures(self) -> tuple[str, ...]:
        """AMD's processors for which some overload of it compiles. Empty if that is not known."""
        row = AMD_MEASUREMENTS.row(self.name)
        return (
            tuple(a for run in row[1].split() for a in _run(run, amdgpu.ARCHITECTURES))
            if row
            else ()
        )

    def ptx_version(self, arch: str) -> int | None:
        """The lowest PTX version with which it works on `arch`, or None if `arch` lacks it."""
        span = _version_spans(self.support).get(arch)
        return span.lowest if span else None

    def highest_ptx_version(self, arch: str) -> int | None:
        """The last PTX version that has it on `arch`, or None if no version withdrew it."""
        span = _version_spans(self.support).get(arch)
        return span.highest if span else None


@lru_cache(maxsize=4096)
def find_intrinsic(name: str) -> Intrinsic | None:
    """Resolves a name as LLVM does. Where overloads differ, the facts are this overload's."""
    row = SIGNATURES.longest_prefix_row(name)
    if row is None:
        return None
    base_name, results, parameters, immediates, properties = row
    overloaded = "$" in results + parameters
    if name != base_name and not overloaded:
        return None
    return Intrinsic(
        base_name,
        _split(results),
        _split(parameters),
        dict(map(_parse_immediate, immediates.split())),
        frozenset(properties.split()),
        overloaded,
        # LLVM still reads the suffix that ex2.approx had before it was overloaded.
        *_measurement(name.replace(".f16x2", ".v2f16") if overloaded else name),
    )


@cache
def intrinsic_names(prefix: str = "") -> Sequence[str]:
    return tuple(name for name in SIGNATURES.first_column() if name.startswith(prefix))


def _measurement(name: str) -> tuple[str, str, str, Refuser]:
    if row := MEASUREMENTS.longest_prefix_row(name):
        _, support, lowering, note, refuser = row
        return support, lowering.replace("\\n", "\n"), note, Refuser(refuser)
    if name.startswith("llvm.amdgcn."):
        return "", "", "It exists only on AMD GPUs.", Refuser.NEITHER
    oldest, *_, newest = ARCHITECTURES
    note = "Its code depends on the target and the operand types."
    return f"{oldest}..{newest}:0", "", note, Refuser.NEITHER


def _split(items: str) -> tuple[str, ...]:
    return tuple(items.split(LIST_SEPARATOR)) if items else ()


def _parse_immediate(text: str) -> tuple[int, range | None]:
    position, *bounds = map(int, text.split(":"))
    return position, range(*bounds) if bounds else None


def _run(text: str, order: Sequence[str]) -> Sequence[str]:
    """The architectures of `FIRST[..LAST]`."""
    first, _, last = text.partition("..")
    return order[order.index(first) : order.index(last or first) + 1]


@cache
def _version_spans(support: str) -> dict[str, VersionSpan]:
    """Reads clauses of `FIRST[..LAST]:LOWEST[-HIGHEST]`. Each GPU's own minimum applies too."""
    spans = {}
    for clause in support.split():
        architectures, _, versions = clause.partition(":")
        lowest, *highest = map(int, versions.split("-"))
        for arch in _run(architectures, list(ARCHITECTURES)):
            spans[arch] = VersionSpan(max(lowest, ARCHITECTURES[arch]), *highest)
    return spans
