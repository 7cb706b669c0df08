"""Entries for the opcodes and registers of SASS, the machine code of NVIDIA's GPUs.

`data/sass/opcodes.toml` has a table for each opcode. `does` says what it does, `from` is the PTX
that usually becomes it, and `means` explains its own modifiers; `glossary.toml` has the common
ones. An opcode with a `U` before it that has no table is its twin for uniform registers.
"""

from collections.abc import Iterable

from ptxbuild.core.reference.entry import Entry
from ptxbuild.core.reference.glossary import meaning_of
from ptxbuild.core.reference.tables import Tables

MANUAL = "https://docs.nvidia.com/cuda/cuda-binary-utilities/index.html#instruction-set-reference"

_OPCODES = Tables("sass", "opcodes.toml")
_GLOSSARY = Tables("sass", "glossary.toml")
_UNIFORM = "it runs once for the whole warp, on uniform registers, which spares each thread's own"
_INFERRED = "NVIDIA publishes little more than the opcodes' names; the rest is read from the code"


def lookup(name: str) -> Entry | None:
    """The entry for an opcode with any modifiers, or for a register."""
    opcode, *modifiers = name.split(".")
    if meaning := meaning_of(opcode, _GLOSSARY.get("operands")):
        return Entry(name, meaning)
    twin = _OPCODES.get(opcode[1:]) if opcode.startswith("U") else None
    is_twin = _OPCODES.get(opcode) is None and twin is not None and twin.get("uniform", False)
    if (table := twin if is_twin else _OPCODES.get(opcode)) is None:
        return None
    glossaries = table.get("means", {}), _GLOSSARY.get("modifiers")
    parts = ((f".{each}", meaning_of(each, *glossaries)) for each in modifiers)
    facts = [("Uniform", _UNIFORM)] if is_twin else []
    facts += [("From PTX", table["from"])] if "from" in table else []
    return Entry(
        name,
        table["does"],
        parts=tuple((part, meaning) for part, meaning in parts if meaning),
        facts=(*facts, ("Unconfirmed", _INFERRED)),
        link=MANUAL,
    )


def names() -> Iterable[str]:
    twins = (f"U{name}" for name in _OPCODES.names() if _OPCODES.get(name).get("uniform"))
    return [*_OPCODES.names(), *twins]
