"""Writes a small function that calls an intrinsic, and reads the call's PTX back out of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from ptxbuild.core.reference.intrinsics import Intrinsic

T = TypeVar("T")

_DEFAULT_OVERLOADS = {"anyint": "i32", "anyfloat": "float", "anyptr": "ptr"}
_SUFFIXES = {
    "i16": "i16", "i32": "i32", "i64": "i64", "half": "f16", "bfloat": "bf16", "float": "f32",
    "double": "f64", "<2 x half>": "v2f16", "<2 x bfloat>": "v2bf16",
}  # fmt: skip
_HALVES = ("half", "<2 x half>")
_BFLOATS = ("bfloat", "<2 x bfloat>")

# Types for the first overloaded operand, by name. The first also stands for any that is not listed.
_OVERLOADS = {
    r"atomic\.add\.gen\.f": ("float", "double"),
    r"atomic\.cas": ("i32", "i64", "i16"),
    r"atomic\.(add|and|exch|max|min|or|xor)": ("i32", "i64"),
    r"ex2\.approx\.ftz": ("float", *_BFLOATS),
    r"ex2\.approx": ("float", *_HALVES),
    r"fabs\.ftz": ("float", *_HALVES),
    r"fabs": ("float", "double", *_HALVES, *_BFLOATS),
    r"llvm\.stack": ("ptr addrspace(5)",),
    r"flo\.": ("i32", "i64"),
    r"ldu\.global\.f": ("float", "double"),
    r"ldu\.global\.i": ("i32", "i16", "i64"),
    r"(ld|st)matrix": ("ptr addrspace(3)",),
    r"tensormap\.replace|texsurf\.handle": ("ptr addrspace(1)",),
    r"internal\.addrspace\.wrap": ("ptr addrspace(101)",),
}

# Operands that must be a particular constant, by name and position.
_CONSTANTS = {
    r"(applypriority|discard)\.": {1: "128"},
    r"ldu\.": {1: "8"},
    r"pm\.event": {0: "1"},
    r"texsurf\.handle$": {0: "ptr addrspace(1) @texture", 1: "@texture"},
    r"texsurf\.handle\.internal": {0: "@texture"},
    r"reflect": {0: "addrspacecast (ptr addrspace(1) @query to ptr)"},
}
GLOBALS = """
@texture = addrspace(1) global i64 0
@sampler = addrspace(1) global i64 0
@query = private addrspace(1) constant [12 x i8] c"__CUDA_ARCH\\00"
!nvvm.annotations = !{!0, !1}
!0 = !{ptr addrspace(1) @texture, !"texture", i32 1}
!1 = !{ptr addrspace(1) @sampler, !"sampler", i32 1}
"""

_CONSTRAINTS = {
    "i1": "b", "i16": "h", "half": "h", "bfloat": "h", "i64": "l", "double": "l", "i128": "q",
}  # fmt: skip
_UNPACKED_VECTOR = re.compile(r"<(\d+) x (i32|float)>")
_TAKES_HANDLES = re.compile(r"llvm\.nvvm\.(tex|tld4|txq|suld|sust|suq)\.")
_TAKES_SAMPLER = re.compile(r"llvm\.nvvm\.(tex|tld4)\.(?!unified)")
_HANDLE_OF = "@llvm.nvvm.texsurf.handle.internal.p1"
_MARKER = re.compile(r"// operand (\w+) (%\w+)")


class Probe(NamedTuple):
    """The IR of a function that makes one call to an intrinsic."""

    key: str  # The row of the table that this call measures.
    declaration: str
    parameters: str
    body: str
    highest_immediates: bool = False

    @property
    def needs_independent_samplers(self) -> bool:
        return _TAKES_SAMPLER.match(self.key) is not None


def probes_for(intrinsic: Intrinsic) -> Iterator[Probe]:
    """One probe for each overload that differs, and one more where an immediate picks a feature."""
    first, *others = _by_name(_OVERLOADS, intrinsic) or (None,)
    yield _probe(intrinsic, intrinsic.name, first)
    for overload in others:
        yield _probe(intrinsic, f"{intrinsic.name}.{_SUFFIXES[overload]}", overload)
    if any(legal and len(legal) > 1 for legal in intrinsic.immediates.values()):
        yield _probe(intrinsic, intrinsic.name, first, highest_immediates=True)


def statements(function_ptx: str) -> list[str]:
    """The call's own PTX, with registers renamed after the operands that they hold."""
    names = {register: f"%{operand}" for operand, register in _MARKER.findall(function_ptx)}
    body = function_ptx[function_ptx.index("{") + 1 : function_ptx.rindex("}")]
    body = re.sub(r"//.*|\.reg .*<\d+>;|ld\.param.*|\bret;", "", body)
    body = re.sub(r"%\w+", lambda register: names.get(register[0], register[0]), body)
    pieces = re.findall(r"[{}]|[^\s;][^;]*;", body)
    return [" ".join(piece.split()) for piece in pieces]


def _by_name(table: dict[str, T], intrinsic: Intrinsic) -> T | None:
    name = intrinsic.name.removeprefix("llvm.nvvm.")
    return next((value for pattern, value in table.items() if re.match(pattern, name)), None)


def _probe(
    intrinsic: Intrinsic, key: str, overload: str | None, highest_immediates: bool = False
) -> Probe:
    """One call. Comment-only inline assembly gives and takes its values, so only it makes code."""
    intrinsic, suffix = _instantiate(intrinsic, overload)
    constants = {
        position: str(legal[-1 if highest_immediates else 0] if legal else 0)
        for position, legal in intrinsic.immediates.items()
    } | (_by_name(_CONSTANTS, intrinsic) or {})
    lines: list[str] = []
    arguments = []
    parameters = []
    for position, type_ in enumerate(intrinsic.parameters):
        if type_ == "i64" and _TAKES_SAMPLER.match(intrinsic.name):
            # With a separate sampler LLVM always names the variables, which older GPUs allow too.
            variable = ("texture", "sampler")[position]
            lines.append(f"%arg{position} = call i64 {_HANDLE_OF}(ptr addrspace(1) @{variable})")
        elif type_ == "i64" and _TAKES_HANDLES.match(intrinsic.name):
            # LLVM traces a handle to its source, and gives up at inline assembly.
            parameters.append(f"i64 %arg{position}")
            lines += _consume(f"arg{position}", type_)
        elif position not in constants:
            lines += _produce(f"arg{position}", type_)
        arguments.append(f"{type_} {constants.get(position, f'%arg{position}')}")
    callee = f"{intrinsic.result} @{intrinsic.name}{suffix}"
    lines.append(
        f"{'%result = ' if intrinsic.results else ''}call {callee}({', '.join(arguments)})"
    )
    if len(intrinsic.results) == 1:
        lines += _consume("result", intrinsic.result)
    else:
        for index, type_ in enumerate(intrinsic.results):
            lines.append(f"%result_{index} = extractvalue {intrinsic.result} %result, {index}")
            lines += _consume(f"result_{index}", type_)
    declaration = f"declare {callee}({', '.join(intrinsic.parameters)})"
    return Probe(key, declaration, ", ".join(parameters), "\n".join(lines), highest_immediates)


def _instantiate(intrinsic: Intrinsic, overload: str | None) -> tuple[Intrinsic, str]:
    chosen: list[str] = []

    def concrete(type_: str) -> str:
        kind, overloaded, number = type_.partition("$")
        if kind and overloaded:
            chosen.append(overload if overload and number == "0" else _DEFAULT_OVERLOADS[kind])
        return chosen[int(number)] if overloaded else type_

    results = tuple(map(concrete, intrinsic.results))
    parameters = tuple(map(concrete, intrinsic.parameters))
    suffixes = (_SUFFIXES.get(type_) or "p" + (re.sub(r"\D", "", type_) or "0") for type_ in chosen)
    suffix = "".join(f".{part}" for part in suffixes)
    return intrinsic._replace(results=results, parameters=parameters), suffix


def _constraint(type_: str) -> str:
    is_wide_pointer = type_.startswith("ptr") and type_ != "ptr addrspace(6)"
    return "l" if is_wide_pointer else _CONSTRAINTS.get(type_, "r")


def _produce(name: str, type_: str) -> Iterator[str]:
    if not (vector := _UNPACKED_VECTOR.fullmatch(type_)):
        marker = f'"// operand {name} $0", "={_constraint(type_)}"'
        yield f"%{name} = call {type_} asm sideeffect {marker}()"
        return
    length, element = int(vector[1]), vector[2]
    so_far = "poison"
    for index in range(length):
        yield from _produce(f"{name}_{index}", element)
        target = f"%{name}" if index == length - 1 else f"%{name}.{index}"
        yield f"{target} = insertelement {type_} {so_far}, {element} %{name}_{index}, i32 {index}"
        so_far = target


def _consume(name: str, type_: str) -> Iterator[str]:
    if not (vector := _UNPACKED_VECTOR.fullmatch(type_)):
        marker = f'"// operand {name} $0", "{_constraint(type_)}"'
        yield f"call void asm sideeffect {marker}({type_} %{name})"
        return
    for index in range(int(vector[1])):
        yield f"%{name}_{index} = extractelement {type_} %{name}, i32 {index}"
        yield from _consume(f"{name}_{index}", vector[2])
