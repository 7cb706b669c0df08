"""Writes small kernels that each call one of AMD's intrinsics."""

import re
from collections.abc import Iterator

from ptxbuild.core.reference.intrinsics import Intrinsic

_USUAL = {
    "anyint": "i32", "anyfloat": "float", "anyptr": "ptr addrspace(1)", "any": "i32",
    "anyvector": "<4 x i32>",
}  # fmt: skip
_LDS = "ptr addrspace(3)"
# Types for the first overloaded operands, by name. A GPU has the intrinsic if it takes any row.
_OVERLOADS = {
    r"ballot|icmp|fcmp|inverse\.ballot": [["i64"], ["i32"]],
    r"ds\.(append|consume)": [[_LDS]],
    r"ds\.(read|load)\.tr(4|8)": [["<2 x i32>"]],
    r"(ds\.(read|load)|global\.load)\.tr6": [["<3 x i32>"]],
    r"ds\.read\.tr16": [["<4 x i16>"]],
    r"(ds|global)\.load\.tr(16)?\.b128": [["<8 x i16>"]],
    r"global\.load\.tr4?\.b64": [["<2 x i32>"]],
    r"(cluster\.load|.*load\.monitor)\.b64": [["<2 x i32>"]],
    r"(cluster\.load|.*load\.monitor)\.b128": [["<4 x i32>"]],
    r"flat\.atomic\.f": [["float", "ptr"], ["double", "ptr"]],
    r".*atomic\.f(add|min|max)": [["float"], ["double"]],
    r"image\.bvh\.": [["i32", "<3 x float>"]],
    r"make\.buffer\.rsrc": [["ptr addrspace(8)"]],
    r"mfma\.scale\.f32\.\d+x\d+x\d+": [["<8 x i32>", "<8 x i32>"]],
    r"trig\.preop": [["double"]],
}
# Immediates of which 0 is no legal value, by name and position.
_CONSTANTS = {
    r"(global\.)?load\.(to\.)?lds|.*buffer\.load\.lds": {2: 4},
    r"image\.(?!atomic|store|bvh)": {0: 1},
    r"image\.store": {1: 1},
    r"icmp": {2: 32},
    r"fcmp": {2: 1},
}
_MATRIX = re.compile(r"(wmma|swmmac)\.(\w+)\.16x16x(\d+)\.([a-z]+)(\d+)")
_ELEMENTS = {"f32": "float", "f16": "half", "bf16": "i16", "i32": "i32"}


def amd_probes(intrinsic: Intrinsic) -> list[str]:
    """Modules that call it, each with other types."""
    name = intrinsic.name.removeprefix("llvm.amdgcn.")
    constants = next((v for pattern, v in _CONSTANTS.items() if re.match(pattern, name)), {})
    choices = [constants]
    if name.startswith("ds.ordered."):  # From gfx10 on, this operand must count the words too.
        choices.append({5: 1 << 24})
    return [_module(intrinsic, t, each) for t in _overloads(name, intrinsic) for each in choices]


def _overloads(name: str, intrinsic: Intrinsic) -> Iterator[list[str]]:
    kinds = intrinsic.open_kinds
    usual = [_USUAL[kind] for kind in kinds]
    if name.startswith("image.") and "bvh" not in name:
        # Its last overloaded operands describe the image, and then any sampler.
        descriptors = ["<8 x i32>", "<4 x i32>"][: 1 + bool(re.search("sample|gather|lod", name))]
        usual[-len(descriptors) :] = descriptors
        if re.search(r"gather|msaa\.load", name):
            usual[0] = "<4 x float>"
        elif "pk.add" in name:
            usual[0] = "<2 x bfloat>" if "bf16" in name else "<2 x half>"
        elif "atomic" not in name and "nortn" not in name:
            usual[0] = "float"
    rows = next((v for pattern, v in _OVERLOADS.items() if re.match(pattern, name)), [[]])
    for row in _matrix_overloads(name) or rows:
        yield [*row, *usual[len(row) :]]


def _matrix_overloads(name: str) -> list[list[str]]:
    """The shares of the matrices that one of 32 lanes holds. gfx11 holds each input twice."""
    if not (match := _MATRIX.match(name)) or match[2] not in _ELEMENTS:
        return []
    family, output, depth, bits = match[1], match[2], int(match[3]), int(match[5])
    is_gfx125 = bits == 16 and depth >= (32 if family == "wmma" else 64)

    def vector(count: int, element: str) -> str:
        element = "bfloat" if is_gfx125 and element == "i16" else element
        return f"<{count} x {element}>" if count > 1 else element

    def matrix(count: int) -> str:
        element = _ELEMENTS.get(match[4] + match[5])
        return vector(count, element) if element else vector(count * bits // 32, "i32")

    result = vector(8, _ELEMENTS[output])
    if family == "swmmac":
        inputs = matrix(depth // 4), matrix(depth // 2)
        return [[result, *inputs, index] for index in ("i16", "i32")]
    older = vector(8 if output.endswith("32") else 16, _ELEMENTS[output])
    return [[result, matrix(depth // 2)], [older, matrix(depth)]]


def _module(intrinsic: Intrinsic, types: list[str], constants: dict[int, int]) -> str:
    def concrete(type_: str) -> str:
        return re.sub(r"[a-z]*\$(\d)", lambda match: types[int(match[1])], type_)

    parameters, arguments = ["ptr addrspace(1) %out"], []
    for position, type_ in enumerate(map(concrete, intrinsic.parameters)):
        if position in intrinsic.immediates:
            legal = intrinsic.immediates[position]
            arguments.append(f"{type_} {constants.get(position, legal[0] if legal else 0)}")
        elif intrinsic.name.endswith("permlane64"):  # Of a uniform value it gives no code.
            arguments.append("i32 %lane")
        else:
            arguments.append(f"{type_} %arg{position}")
            parameters.append(arguments[-1])
    result = concrete(intrinsic.result)
    call = f"call {result} @{intrinsic.name}({', '.join(arguments)})"
    if intrinsic.results:
        call = f"%result = {call}\nstore {result} %result, ptr addrspace(1) %out"
    call = f"%lane = call i32 @llvm.amdgcn.workitem.id.x()\n{call}"
    return f"define amdgpu_kernel void @probe({', '.join(parameters)}) {{\n{call}\nret void\n}}"
