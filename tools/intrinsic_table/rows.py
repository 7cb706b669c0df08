"""Turns measurements into the rows of the table."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from ptxbuild.core.reference.intrinsics import Refuser, VersionSpan
from ptxbuild.core.targets.nvptx import ARCHITECTURES
from tools.intrinsic_table.assembler import refusals
from tools.intrinsic_table.measure import LOWERING_TARGETS, lower, version_spans
from tools.intrinsic_table.probes import Probe, statements

Spans = dict[str, VersionSpan]

# An intrinsic that LLVM or ptxas refuses on every target takes a relative's requirement, so that
# the user hears of the real fault and not that the architecture is too old.
_RELATIVES = (
    (r"\.(ftz\.sat|ftz|sat)(?=.*bf16)", ""),
    (r"bf2h\.rn.*", "f2bf16.rn"),
    (r"lg2\.approx\.d", "lg2.approx.f"),
    (r"(sust\.p.*i)(8|16)", r"\g<1>32"),
    (r"texsurf\.handle", "texsurf.handle.internal"),
)


def measurement_rows(
    ptxas: str, probes: Sequence[Probe], architectures: Sequence[str]
) -> Iterator[tuple[str, ...]]:
    functions = lower(probes)
    spans = spans_by_key(ptxas, functions, architectures)
    for probe in probes:
        if probe.highest_immediates:
            continue
        lowering = statements(functions[probe]) if probe in functions else []
        if probe.key in spans:
            refuser, note = Refuser.NEITHER, "" if lowering else "It produces no instruction."
        elif probe in functions:
            complaint = refusals(ptxas, {probe: functions[probe]}, *LOWERING_TARGETS[0])[probe]
            refuser = Refuser.PTXAS
            note = f"ptxas refuses this on every architecture ({complaint})."
        else:
            refuser = Refuser.LLVM
            note = "LLVM defines the name but cannot generate code for it on any architecture."
        support = _support(spans.get(probe.key) or spans[_relative(probe.key)])
        yield probe.key, support, "\\n".join(lowering), note, refuser


def spans_by_key(
    ptxas: str, functions: dict[Probe, str], architectures: Sequence[str]
) -> dict[str, Spans]:
    spans: dict[str, Spans] = {}
    for arch in architectures:
        measured = version_spans(ptxas, functions, arch)
        for probe in sorted(measured, key=lambda probe: probe.highest_immediates):
            if not probe.highest_immediates:
                spans.setdefault(probe.key, {})[arch] = measured[probe]
            elif usual := spans.get(probe.key, {}).get(arch):
                # The version must do for every immediate that the architecture accepts.
                lowest = max(usual.lowest, measured[probe].lowest)
                spans[probe.key][arch] = usual._replace(lowest=lowest)
    return spans


def _relative(key: str) -> str:
    for pattern, replacement in _RELATIVES:
        if re.search(pattern, key):
            return re.sub(pattern, replacement, key)
    raise ValueError(f"{key} works nowhere: mend its probe, or name a relative for it")


def _support(spans: Spans) -> str:
    """Joins neighbouring architectures that one version, or their own minimum, describes."""
    clauses = []
    for supported, neighbours in groupby(ARCHITECTURES, key=spans.__contains__):
        run = list(neighbours)
        while supported and run:
            length, (lowest, highest) = max(
                (_length_described(run, spans, candidate), candidate)
                for candidate in {spans[run[0]], spans[run[0]]._replace(lowest=0)}
            )
            names = run[0] if length == 1 else f"{run[0]}..{run[length - 1]}"
            clauses.append(f"{names}:{lowest}" + (f"-{highest}" if highest else ""))
            run = run[length:]
    return " ".join(clauses)


def _length_described(run: list[str], spans: Spans, span: VersionSpan) -> int:
    for length, arch in enumerate(run):
        if spans[arch] != span._replace(lowest=max(span.lowest, ARCHITECTURES[arch])):
            return length
    return len(run)
