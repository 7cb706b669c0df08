"""Entries for the machine instructions of AMD's GPUs, by family, and for their operands.

A mnemonic is a unit, an operation and further parts: `v`, `add`, `co`, `u32`. In
`data/amdgcn/instructions.toml`, `[units]` explains the first. The longest run of parts after it
that is an operation, of that unit or of any, says what it does. `[parts]` explains the others.
"""

from collections.abc import Iterable

from ptxbuild.core.reference.entry import Entry
from ptxbuild.core.reference.glossary import meaning_of
from ptxbuild.core.reference.tables import Tables

MANUAL = "https://llvm.org/docs/AMDGPUInstructionSyntax.html"

_TABLES = Tables("amdgcn", "instructions.toml")
_ARITHMETIC_UNITS = ("s", "v")


def lookup(name: str) -> Entry | None:
    unit, *words = name.split("_")
    if (where := _TABLES.get("units").get(unit)) is None:
        return None
    operations = _operations(unit)
    for length in range(min(len(words), 4), 0, -1):
        for start in range(len(words) - length + 1):
            if does := meaning_of("_".join(words[start : start + length]), operations):
                others = words[:start] + words[start + length :]
                glossaries = _TABLES.get(f"parts of {_kind(unit)}"), _TABLES.get("parts")
                parts = [(f"_{word}", meaning_of(word, *glossaries)) for word in others]
                known = [(part, meaning) for part, meaning in parts if meaning]
                if start and not meaning_of(words[0], *glossaries):
                    continue  # It only has a word in common with the operation.
                return Entry(name, does, parts=((f"{unit}_", where), *known), link=MANUAL)
    return None


def lookup_operand(word: str) -> Entry | None:
    """The entry for a register or a modifier. A range of registers is given as `v[]`."""
    meaning = meaning_of(word, _TABLES.get("operands"))
    return Entry(word, meaning) if meaning else None


def names() -> Iterable[str]:
    """The operations that belong to one unit. The others have too many forms to list."""
    return [f"{unit}_{name}" for unit in _ARITHMETIC_UNITS for name in _TABLES.get(unit)]


def _kind(unit: str) -> str:
    return "arithmetic" if unit in _ARITHMETIC_UNITS else "memory"


def _operations(unit: str) -> dict[str, str]:
    operations: dict[str, str] = _TABLES.get(_kind(unit)) | (_TABLES.get(unit) or {})
    return operations
