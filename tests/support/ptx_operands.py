"""Fills in the operands that a page shows with registers and constants that suit the opcode."""

import re
from functools import cache

from ptxbuild.core.reference.ptx import GLOSSARY

_DECLARATIONS = {
    **{f"r{bits}": f".reg .b{bits} r{bits};" for bits in (8, 16, 32, 64, 128)},
    **{name: f".reg .{name} {name};" for name in ("pred", "f32", "f64")},
    "parameter": ".param .align 16 .b8 parameter[16];",
    "label|targets": "label:",
    "targets": "targets: .branchtargets label;",
}
_KINDS = {name: kind for name, (kind, _) in GLOSSARY.get("operands").items()}
_CONSTANTS = {
    "line_size": "128",
    "copy_size": "16",
    "registers": "64",
    "zero": "0",
    "fraction": "0.5",
    "sparsity_selector": "0",
    "alignment": "8",
}
_TYPE = re.compile(r"\.(pred|(?:[busf]|bf|tf)\d{1,3}|u?e\dm\d)(?:x(\d))?(?=\.|$)")
# Leaving these out lets thousands of opcodes share one answer.
_IRRELEVANT = re.compile(r"\.(?:L[12]::\w+|shared[:\w]*|global|relaxed|acquire|release|gpu|sys)\b")
# The registers for `d`, `a`, `b` and `c`, where they are not those of the first and last type.
_EXCEPTIONS = {
    r"popc|clz|bfind|match|getctarank|mbarrier": {"d": "r32"},
    r"cvt\.pack": {"d": "r32", "c": "r32"},
    r"movmatrix": {"d": "r32", "a": "r32"},
    r"slct": {"c": "r32"},
    r"isspacep|istypep|st\.bulk": {"a": "r64"},
}


def declarations(code):
    """Only those that `code` uses, since some need a newer PTX version than others."""
    return " ".join(text for name, text in _DECLARATIONS.items() if re.search(name, code))


def instruction(opcode, operands):
    """`operands` is written as on a page, such as `d, [address], {fragment}`."""
    if operands == "function":
        return f"{opcode} procedure;"
    return f"{opcode} {_operands(_IRRELEVANT.sub('', opcode), operands)};"


@cache
def _operands(opcode, operands):
    return re.sub(r"\{\w+\}|\w+", lambda name: _operand(name[0], opcode), operands)


def _operand(written, opcode):
    name = written.strip("{}")
    if name in ("d", "a", "b", "c", "e", "f"):
        register = _data_register(name, opcode)
        vector = re.search(r"\.v(\d)", opcode)
        is_vector = vector and (name != "a" or opcode.startswith("mov"))
        return _vector(register, int(vector[1])) if is_vector else register
    if name == "address" and re.match(r"st\..*param", opcode):
        return "parameter"  # A register here crashes ptxas.
    if name in ("function", "label", "targets", "_"):
        return name
    if name in _CONSTANTS or _KINDS[name] == "number":
        return _CONSTANTS.get(name, "1")
    if name in ("A", "B", "C", "D", "fragment"):
        return _vector("f64" if "f64" in opcode else "r32", _fragment_size(name, opcode))
    register = {"address": "r64", "pred": "pred", "f32": "f32", "": "r32"}.get(_KINDS[name])
    register = register or f"r{_KINDS[name][1:]}"
    return register if written == name else _vector(register, _list_size(name, opcode))


def _widths(opcode):
    """The bits of each type in the opcode: 0 for a predicate, and 8 for a 6-bit float."""
    small = {"pred": 0, "e2m1": 4}
    return [
        small.get(name, 8 if "m" in name else int(re.sub(r"\D", "", name) or 0)) * int(count or 1)
        for name, count in _TYPE.findall(opcode)
    ]


def _data_register(name, opcode):
    for pattern, registers in _EXCEPTIONS.items():
        if name in registers and re.match(pattern, opcode):
            return registers[name]
    widths = _widths(opcode) or [32]
    like_result = "dab" if opcode.startswith("slct") else "dc"
    bits = widths[0] if name in like_result else widths[-1]
    bits *= 2 if ".wide" in opcode and name in "dc" else 1
    if opcode.startswith("su"):
        bits = max(bits, 16)
    return f"r{bits}" if bits else "pred"


def _fragment_size(name, opcode):
    """How many registers hold one lane's share of a matrix."""
    if repeats := re.search(r"\.x(\d+)", opcode):
        shape = re.search(r"16x128b|16x256b|m16n16|$", opcode)[0]
        return int(repeats[1]) * {"16x128b": 2, "16x256b": 4, "m16n16": 2, "": 1}[shape]
    m, n, k = map(int, re.search(r"m(\d+)n(\d+)k(\d+)", opcode).groups())
    widths = _widths(opcode)
    if name == "fragment":
        name, bits = re.search(r"\.([abcd])(?=\.|$)", opcode)[1].upper(), widths[0]
    else:
        by_place = [widths[0], 16, 16, widths[1]] if len(widths) == 2 else widths
        bits = by_place["DABC".index(name)]
    is_factor = name in "AB"
    if is_factor and opcode.startswith("wmma") and bits == 16 and "bf16" not in opcode:
        return 8
    bits = max(bits, 8) if "f8f6f4" in opcode else bits
    elements = {"A": m * k // (2 if ".sp" in opcode else 1), "B": k * n}.get(name, m * n)
    # Each quarter of the warp multiplies its own 8x8x4 matrices of `f16`.
    lanes = 128 if "wgmma" in opcode else 8 if "m8n8k4" in opcode and bits < 64 else 32
    return elements * bits // lanes // max(bits, 32)


def _list_size(name, opcode):
    if name.startswith("selector"):
        return 2
    if name == "disabled_lanes":
        return 8 if "cta_group::2" in opcode else 4
    dimensions = re.search(r"\.(a?)(\d)d(ms)?", opcode)
    size = int(dimensions[2]) if dimensions else 3
    if name == "im2col_info":
        return 2 if "::w" in opcode else size - 2
    if opcode.startswith("cp"):
        return 5 if "tile::" in opcode else size
    if name == "coordinates" and dimensions:
        size += bool(dimensions[1]) + bool(dimensions[3])
    return size if size < 3 else 4


def _vector(register, size):
    return "{" + ", ".join([register] * max(size, 1)) + "}"
