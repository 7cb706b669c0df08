"""Sizes and alignments of types under a data layout, in bytes."""

import re
from typing import NamedTuple

from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.tokens import tokenize
from ptxbuild.core.ir.types import MAX_NESTING, Form, Type, read_type

# What LLVM assumes where a layout says nothing, in bits.
_DEFAULTS = "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128"
_SPECIFICATION = re.compile(r"(?:^|-)(?:p(\d{0,8}):|([ifv]))(\d{1,8}):(\d{1,8})")


class Shape(NamedTuple):
    size: int  # With the padding that an array's elements have between them.
    alignment: int
    offsets: tuple[int, ...] = ()  # Of a structure's fields.


class DataLayout:
    def __init__(self, text: str, outline: Outline) -> None:
        self._by_name = outline.by_name
        self._named: dict[str, Shape | None] = {}
        self._pointers: dict[int, tuple[int, int]] = {}
        self._alignments: dict[str, dict[int, int]] = {"i": {}, "f": {}, "v": {}}
        for space, kind, bits, alignment in _SPECIFICATION.findall(f"{_DEFAULTS}-{text}"):
            if kind:
                self._alignments[kind][int(bits)] = max(int(alignment) // 8, 1)
            else:
                self._pointers[int(space or 0)] = int(bits), max(int(alignment) // 8, 1)

    def size(self, measured: Type) -> int:
        """The bytes that a type takes, or 0 if it has no size."""
        shape = self.shape(measured)
        return shape.size if shape else 0

    def shape(self, measured: Type, depth: int = 0) -> Shape | None:
        if depth > MAX_NESTING:
            return None
        match measured.form:
            case Form.INTEGER:
                known = self._alignments["i"]
                nearest = min(
                    (bits for bits in known if bits >= measured.number), default=max(known)
                )
                return _scalar(measured.number, known[nearest])
            case Form.FLOAT:
                return _scalar(measured.number, self._alignments["f"].get(measured.number))
            case Form.POINTER:
                return _scalar(*self._pointer(measured))
            case Form.VECTOR:
                (element,) = measured.parts
                bits = self._pointer(element)[0] if element.form is Form.POINTER else element.number
                total = bits * measured.number
                return _scalar(total, self._alignments["v"].get(total))
            case Form.ARRAY if inner := self.shape(measured.parts[0], depth + 1):
                return Shape(inner.size * measured.number, inner.alignment)
            case Form.STRUCT | Form.PACKED_STRUCT:
                return self._structure(measured, depth)
            case Form.NAMED:
                if measured.name not in self._named:
                    self._named[measured.name] = None  # A type that contains itself has no size.
                    entity = self._by_name.get(measured.name)
                    if entity and (body := type_body(entity)):
                        self._named[measured.name] = self.shape(body, depth + 1)
                return self._named[measured.name]
        return None

    def _pointer(self, pointer: Type) -> tuple[int, int]:
        return self._pointers.get(pointer.number, self._pointers[0])

    def _structure(self, structure: Type, depth: int) -> Shape | None:
        end, widest, offsets = 0, 1, []
        for part in structure.parts:
            if (field := self.shape(part, depth + 1)) is None:
                return None
            alignment = field.alignment if structure.form is Form.STRUCT else 1
            offsets.append(round_up(end, alignment))
            end, widest = offsets[-1] + field.size, max(widest, alignment)
        return Shape(round_up(end, widest), widest, tuple(offsets))


@fact
def type_body(entity: Entity) -> Type | None:
    typed = read_type(tokenize(entity.text), 3)
    return typed.type if typed else None


@fact
def type_aliases(outline: Outline) -> dict[str, Type]:
    """The named types that are only other spellings. A named structure is a type of its own."""
    aliases: dict[str, Type] = {}
    for entity in outline.all(Kind.TYPE):
        is_structure = re.search(r"=\s*type\s*(?:<?\s*\{|opaque\b)", entity.text)
        if not is_structure and (body := type_body(entity)):
            aliases[entity.name] = aliases.get(body.name, body)
    return aliases


def without_aliases(spelled: Type, outline: Outline) -> Type:
    """The type, with the aliases replaced that stand for it or for one of its parts."""
    aliases = type_aliases(outline)
    meant = aliases.get(spelled.name, spelled)
    return meant._replace(parts=tuple(aliases.get(part.name, part) for part in meant.parts))


def round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def _scalar(bits: int, alignment: int | None) -> Shape:
    size = round_up(bits, 8) // 8
    alignment = alignment or 1 << max(size - 1, 0).bit_length()
    return Shape(round_up(size, alignment), alignment)
