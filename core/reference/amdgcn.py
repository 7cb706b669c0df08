"""Entries for AMDGPU's intrinsics, decoded part by part.

`data/amdgcn/operations/` has a table for each operation, named by the run of dotted parts that its
intrinsics share: `buffer.load` serves `llvm.amdgcn.raw.ptr.buffer.load.format`. The longest run
wins, and the table's `means` or `glossary.toml` explains each other part. `does` says what it
does, and `operands` names them; `name?CONDITION` is there only if the other parts meet the
condition, written as in `ptx_needs`. `inferred` marks words that no manual was seen to confirm.
"""

from collections.abc import Sequence
from typing import Any

from ptxbuild.core.reference.availability import describe_needs
from ptxbuild.core.reference.entry import Entry
from ptxbuild.core.reference.glossary import meaning_of
from ptxbuild.core.reference.intrinsics import find_intrinsic, intrinsic_names
from ptxbuild.core.reference.overloads import declaration
from ptxbuild.core.reference.ptx_needs import holds
from ptxbuild.core.reference.tables import Tables

PREFIX = "llvm.amdgcn."
MANUAL = "https://llvm.org/docs/AMDGPUUsage.html#llvm-ir-intrinsics"
UNEXPLAINED = {"does": "An intrinsic of AMD's GPUs that has no explanation here."}

_OPERATIONS = Tables("amdgcn", "operations")
_GLOSSARY = Tables("amdgcn", "glossary.toml")
_CONVERGENT = "it works with the wave's other lanes, so it matters which of them reach it together"
_INFERRED = "this is read from the name and the signature; see the GPU's ISA guide for details"


def lookup(name: str) -> Entry | None:
    intrinsic = find_intrinsic(name) if name.startswith(PREFIX) else None
    if intrinsic is None:
        return None
    table, words = find_operation(intrinsic.name)
    operands = operand_names(table, words)
    glossaries = table.get("means", {}), _GLOSSARY.get("parts")
    parts = [(f".{word}", meaning_of(word, *glossaries)) for word in words]
    parts += [(f"%{operand}", _GLOSSARY.get("operands").get(operand)) for operand in operands]
    facts = [("Needs", describe_needs(intrinsic))] if intrinsic.amd_architectures else []
    facts += [("Convergent", _CONVERGENT)] * ("convergent" in intrinsic.properties)
    facts += [("Unconfirmed", _INFERRED)] * table.get("inferred", False)
    return Entry(
        name,
        table["does"],
        declaration(intrinsic, name, operands),
        parts=tuple((part, meaning) for part, meaning in parts if meaning),
        facts=tuple(facts),
        link=MANUAL,
    )


def names() -> Sequence[str]:
    return intrinsic_names(PREFIX)


def find_operation(name: str) -> tuple[dict[str, Any], list[str]]:
    """The table that explains an intrinsic, and the parts of the name that are left to decode."""
    words = name.removeprefix(PREFIX).split(".")
    for length in range(len(words), 0, -1):
        for start in range(len(words) - length + 1):
            if table := _OPERATIONS.get(".".join(words[start : start + length])):
                return table, words[:start] + words[start + length :]
    return UNEXPLAINED, []


def operand_names(table: dict[str, Any], words: list[str]) -> list[str]:
    conditional = (text.partition("?") for text in table.get("operands", "").split(", "))
    return [operand for operand, _, when in conditional if operand and holds(when, set(words))]
