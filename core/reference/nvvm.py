"""Entries for NVVM intrinsics: the written explanation joined to the measured facts."""

import re
from collections.abc import Iterator, Sequence

from ptxbuild.core.reference.availability import describe_needs
from ptxbuild.core.reference.entry import Entry, manual_link
from ptxbuild.core.reference.intrinsics import Intrinsic, find_intrinsic, intrinsic_names
from ptxbuild.core.reference.nvvm_operations import decode
from ptxbuild.core.reference.overloads import declaration, suffix_parts

PREFIX = "llvm.nvvm."

_CONVERGENT = (
    "LLVM treats it as convergent, and will not change which threads reach it. A function that "
    "calls it must be marked `convergent` too."
)


def lookup(name: str) -> Entry | None:
    intrinsic = find_intrinsic(name) if name.startswith(PREFIX) else None
    decoding = intrinsic and decode(intrinsic.name.removeprefix(PREFIX))
    if not intrinsic or not decoding:
        return None
    operand_names: list[str] = []
    operand_parts = []
    for names, meaning in decoding.operands:
        position = len(operand_names)
        if names[0].endswith("*"):
            names = _numbered(names[0][:-1], _register_list_length(intrinsic, position))
        operand_names += names
        label = f"%{names[0]} … %{names[-1]}" if len(names) > 2 else "%" + ", %".join(names)
        operand_parts.append((label, meaning + _constant_remark(intrinsic, position)))
    hazards = decoding.hazards + [_CONVERGENT] * ("convergent" in intrinsic.properties)
    return Entry(
        title=name,
        summary=decoding.summary,
        signature=declaration(intrinsic, name, operand_names),
        parts=(*decoding.parts, *suffix_parts(intrinsic, name), *operand_parts),
        facts=tuple(_facts(intrinsic, operand_names, hazards)),
        link=manual_link(decoding.manual),
    )


def names() -> Sequence[str]:
    return intrinsic_names(PREFIX)


def _numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}{index}" for index in range(count)] if count > 1 else [stem]


def _register_list_length(intrinsic: Intrinsic, position: int) -> int:
    """How many parameters, from this one on, go into one `{...}` operand of the PTX."""
    rest_of_list = re.search(rf"%arg{position}\b[^{{}}]*\}}", intrinsic.lowering)
    return len(set(re.findall(r"%arg\d+", rest_of_list[0]))) if rest_of_list else 1


def _constant_remark(intrinsic: Intrinsic, position: int) -> str:
    if position not in intrinsic.immediates:
        return ""
    if (legal := intrinsic.immediates[position]) is None:
        return " (a constant)"
    if len(legal) == 1:
        return f" (the constant {legal[0]})"
    return f" (a constant from {legal[0]} to {legal[-1]})"


def _facts(
    intrinsic: Intrinsic, operand_names: list[str], hazards: list[str]
) -> Iterator[tuple[str, str]]:
    if intrinsic.lowering:
        remark = "for the lowest constants" if intrinsic.immediates else ""
        yield "PTX", f"{remark}\n```ptx\n{_readable(intrinsic.lowering, operand_names)}\n```"
    if intrinsic.note:
        yield "Note" if intrinsic.lowering else "No PTX", intrinsic.note
    if not intrinsic.works_nowhere:
        yield "Needs", describe_needs(intrinsic)
    if hazards:
        yield "Hazards", " ".join(hazards)


def _readable(lowering: str, operand_names: list[str]) -> str:
    named = re.sub(r"%arg(\d+)", lambda register: f"%{operand_names[int(register[1])]}", lowering)
    return re.sub(r"\{(%\w+)(?:, %\w+){3,}, (%\w+)\}", r"{\1, ..., \2}", named)
