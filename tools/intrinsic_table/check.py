"""Compares the checked-in tables with what the installed LLVM and ptxas do."""

from collections.abc import Iterator, Sequence

from ptxbuild.core.reference.intrinsics import (
    SIGNATURES,
    Intrinsic,
    find_intrinsic,
    intrinsic_names,
)
from tools.intrinsic_table.measure import lower
from tools.intrinsic_table.probes import Probe, statements
from tools.intrinsic_table.rows import spans_by_key
from tools.intrinsic_table.signatures import signature_row


def signature_differences(intrinsics: Sequence[Intrinsic]) -> Iterator[str]:
    for name in sorted(set(intrinsic_names()) - {intrinsic.name for intrinsic in intrinsics}):
        yield f"{name}: LLVM no longer has it"
    for intrinsic in intrinsics:
        if SIGNATURES.row(intrinsic.name) != list(signature_row(intrinsic)):
            yield f"{intrinsic.name}: its signature is new or has changed"


def measurement_differences(
    ptxas: str, probes: Sequence[Probe], architectures: Sequence[str]
) -> Iterator[str]:
    functions = lower(probes)
    spans = spans_by_key(ptxas, functions, architectures)
    for probe in probes:
        recorded = find_intrinsic(probe.key)
        if probe.highest_immediates or recorded is None:
            continue
        lowering = statements(functions[probe]) if probe in functions else []
        if lowering != recorded.lowering.splitlines():
            yield f"{probe.key}: it now becomes {lowering}"
        for arch in architectures:
            measured = spans.get(probe.key, {}).get(arch, (None, None))
            expected = (recorded.ptx_version(arch), recorded.highest_ptx_version(arch))
            # One that works nowhere holds a relative's versions.
            if measured != expected and not (recorded.works_nowhere and measured == (None, None)):
                yield f"{probe.key}: on {arch} its PTX versions are now {tuple(measured)}"
