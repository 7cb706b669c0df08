"""Finds each probe's lowering, and the PTX versions that LLVM and ptxas both accept it with."""

import re
from collections.abc import Sequence

from ptxbuild.core.reference.intrinsics import VersionSpan
from ptxbuild.core.targets.nvptx import ARCHITECTURES, NEWEST_PTX, PTX_VERSIONS
from tools.intrinsic_table.assembler import refusals
from tools.intrinsic_table.backend import compile_probes
from tools.intrinsic_table.probes import Probe

# Between them these targets have every instruction; the last has those that were withdrawn.
LOWERING_TARGETS = (
    ("sm_100a", 90),
    ("sm_120a", 90),
    ("sm_103a", 90),
    ("sm_90a", 90),
    ("sm_60", 60),
)
# From this version on LLVM adds `.aligned` to wmma; no other lowering depends on the version.
_FIRST_ALIGNED_WMMA = 63


def lower(probes: Sequence[Probe]) -> dict[Probe, str]:
    """The PTX function of each probe, from the first target on which LLVM accepts it."""
    functions: dict[Probe, str] = {}
    for arch, ptx_version in LOWERING_TARGETS:
        pending = [probe for probe in probes if probe not in functions]
        functions |= compile_probes(pending, arch, ptx_version)
    return functions


def version_spans(ptxas: str, functions: dict[Probe, str], arch: str) -> dict[Probe, VersionSpan]:
    """The versions of each probe that `arch` has. ptxas goes first: it refuses many in one run."""
    assembled: dict[Probe, list[int]] = {}
    early_functions = functions
    if ARCHITECTURES[arch] < _FIRST_ALIGNED_WMMA:
        wmma = [probe for probe in functions if re.search(r"wmma.*\.f(16|32)", probe.key)]
        early_functions = functions | compile_probes(wmma, "sm_72", _FIRST_ALIGNED_WMMA - 1)
    for version in PTX_VERSIONS[PTX_VERSIONS.index(ARCHITECTURES[arch]) :]:
        written = early_functions if version < _FIRST_ALIGNED_WMMA else functions
        refused = refusals(ptxas, written, arch, version)
        for probe in functions:
            if probe not in refused:
                assembled.setdefault(probe, []).append(version)

    # LLVM may take fewer of those versions than ptxas does, or none.
    lowest = _first_compiled(assembled, arch, PTX_VERSIONS)
    highest = _first_compiled(
        {probe: assembled[probe] for probe in lowest}, arch, PTX_VERSIONS[::-1]
    )
    return {
        probe: VersionSpan(lowest[probe], None if version == NEWEST_PTX else version)
        for probe, version in highest.items()
    }


def _first_compiled(
    candidates: dict[Probe, list[int]], arch: str, order: Sequence[int]
) -> dict[Probe, int]:
    """The first of each probe's candidate versions, in the order given, that LLVM accepts."""
    found: dict[Probe, int] = {}
    for version in order:
        batch = [
            probe for probe in candidates if probe not in found and version in candidates[probe]
        ]
        found |= dict.fromkeys(compile_probes(batch, arch, version), version)
    return found
