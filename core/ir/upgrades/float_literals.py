"""Floating-point literals as LLVM 23 and later print them."""

import math
import re
import struct
from collections.abc import Iterable, Iterator, Mapping

from ptxbuild.core.base.edits import Edit
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.layout import type_aliases
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.tokens import BLANK, COMMENT, NAME, STRING, canonical
from ptxbuild.core.ir.types import Type
from ptxbuild.core.ir.upgrades.upgrade import Upgrade

_NEW_FORMS = r"f0x[0-9A-Fa-f]++|[-+](?:inf|qnan)\b|[-+]s?nan\(0x[0-9A-Fa-f]++\)"
_TYPE_OR_LITERAL = (
    rf"{STRING}|{COMMENT}|[()]|(?<![-\w$.%@!])(?:(?P<type>half|bfloat|float|double)\b"
    rf"|(?P<literal>{_NEW_FORMS}|-?[0-9]\.[0-9]{{6}}e[-+][0-9]{{2,3}})(?![-\w$.:]))"
)
# A value may have the name of a type, but it ends its operand.
_NAMED_TYPE = rf"(?P<named>%{NAME})(?!{BLANK}?[,=\])])"
# The bits of each type's exponent and fraction.
_FORMATS = {"half": (5, 10), "bfloat": (8, 7), "float": (8, 23), "double": (11, 52)}


def _find(entity: Entity, outline: Outline) -> Iterable[Edit]:
    aliases = type_aliases(outline)
    return _literals(entity, aliases) if aliases else _literals_of_plain_types(entity)


@fact
def _literals_of_plain_types(entity: Entity) -> list[Edit]:
    return list(_literals(entity, {}))


def _literals(entity: Entity, aliases: Mapping[str, Type]) -> Iterator[Edit]:
    type_name = ""  # A literal has the floating-point type that was named last.
    outer: list[str] = []  # What is named in parentheses counts only within them.
    for match in re.finditer(_TYPE_OR_LITERAL + f"|{_NAMED_TYPE}" * bool(aliases), entity.text):
        type_name = match["type"] or type_name
        if match[0] == "(":
            outer.append(type_name)
        elif match[0] == ")" and outer:
            type_name = outer.pop()
        elif aliases and (meant := aliases.get(canonical(match["named"] or ""))):
            type_name = meant.name if meant.name in _FORMATS else ""
        literal = match["literal"]
        if literal and type_name and (bits := _bits(literal, type_name)) is not None:
            yield Edit(*match.span(), _spell(bits, type_name))


def _bits(literal: str, type_name: str) -> int | None:
    """The bits of a literal. None if it needs no rewriting, or if none would make it valid."""
    exponent_bits, fraction_bits = _FORMATS[type_name]
    width = 1 + exponent_bits + fraction_bits
    if literal.startswith("f0x"):
        return int(literal[3:], 16) if len(literal) - 3 == width // 4 else None
    sign = literal.startswith("-") << width - 1
    infinity = (1 << exponent_bits) - 1 << fraction_bits
    quiet = 1 << fraction_bits - 1
    if literal.endswith("inf"):
        return sign | infinity
    if "nan" in literal:
        payload = int(literal.partition("(")[2].rstrip(")") or "0", 16) % quiet
        return sign | infinity | payload | (0 if "snan" in literal else quiet)
    value = abs(float(literal))
    if type_name == "double" or value in (0, math.inf):
        return None
    lowest_exponent = 2 - (1 << exponent_bits - 1)
    exponent = max(math.frexp(value)[1] - 1, lowest_exponent)
    steps = math.ldexp(value, fraction_bits - exponent)
    magnitude = (exponent - lowest_exponent << fraction_bits) + round(steps)
    return None if steps.is_integer() or magnitude >= infinity else sign | magnitude


def _spell(bits: int, type_name: str) -> str:
    if type_name in ("half", "bfloat"):
        return f"0x{'H' if type_name == 'half' else 'R'}{bits:04X}"
    if type_name == "float":  # LLVM 22 spells it as the double of the same value.
        if bits >> 23 & 0xFF == 0xFF:  # By hand, since converting would quieten a signalling NaN.
            bits = bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
        else:
            bits = int.from_bytes(struct.pack(">d", *struct.unpack(">f", bits.to_bytes(4))))
    return f"0x{bits:016X}"


_WHAT = "a floating-point literal"
UPGRADES = (
    Upgrade(_WHAT, "f0x", "", _find),
    Upgrade(_WHAT, "inf", r"[-+]inf\b", _find),
    Upgrade(_WHAT, "nan", r"[-+][qs]?nan\b", _find),
    # Multiples of a quarter below ten are exact in every type.
    Upgrade(_WHAT, "e", r"\.(?!(?:00|25|50|75)0000e\+00)[0-9]{6}e[-+]", _find),
)
