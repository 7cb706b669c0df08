"""The types that an overloaded intrinsic's name selects, and its `declare` line with them."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from ptxbuild.core.reference.intrinsics import Intrinsic

_OVERLOAD = re.compile(r"(any[a-z]*)?\$(\d+)")
# The last three are from before ex2.approx and fabs were overloaded.
_FLOATS = {
    "f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double",
    "f": "float", "d": "double", "f16x2": "<2 x half>",
}  # fmt: skip
_KINDS = {
    "anyint": "an integer type",
    "anyfloat": "a floating-point type",
    "anyptr": "a pointer type",
}


def suffix_type(suffix: str) -> str | None:
    """The IR type that a suffix such as `v2f16` or `p1` names; a pointee is dropped."""
    if suffix in _FLOATS:
        return _FLOATS[suffix]
    if pointer := re.match(r"p(\d+)", suffix):
        return "ptr" if pointer[1] == "0" else f"ptr addrspace({pointer[1]})"
    if (vector := re.fullmatch(r"v(\d+)(.+)", suffix)) and (element := suffix_type(vector[2])):
        return f"<{vector[1]} x {element}>"
    return suffix if re.fullmatch(r"i\d+", suffix) else None


def suffix_parts(intrinsic: Intrinsic, name: str) -> Iterator[tuple[str, str]]:
    """Explains each suffix of `name`, or the overloaded type that still lacks one."""
    suffixes = name.removeprefix(intrinsic.name).split(".")[1:]
    for number, kind in enumerate(intrinsic.open_kinds):
        if number < len(suffixes) and (type_ := suffix_type(suffixes[number])):
            yield suffixes[number], f"the overload for `{type_}`"
        else:
            yield kind, f"{_KINDS[kind]}, which a suffix of the name spells out"


def declaration(intrinsic: Intrinsic, name: str, operand_names: Sequence[str] = ()) -> str:
    """The `declare` line. A type that `name` leaves open shows as its kind, such as `anyfloat`."""
    parameters = []
    for position, (kind, operand) in enumerate(zip_longest(intrinsic.parameters, operand_names)):
        constant = " immarg" if position in intrinsic.immediates else ""
        parameters.append(f"{kind}{constant} %{operand}" if operand else f"{kind}{constant}")
    listed = f"{intrinsic.result}\n{', '.join(parameters)}"
    types = {int(number): kind for kind, number in _OVERLOAD.findall(listed) if kind}
    suffixes = name.removeprefix(intrinsic.name).split(".")[1:]
    types.update((i, kind) for i, suffix in enumerate(suffixes) if (kind := suffix_type(suffix)))
    listed = _OVERLOAD.sub(lambda match: types[int(match[2])], listed)
    result, _, spelled = _spell_derived_types(listed).partition("\n")
    return f"declare {result} @{name}({spelled})"


def _spell_derived_types(text: str) -> str:
    """Works out `element(T)` and `like(T, i1)` where the name has settled `T`."""
    text = re.sub(r"element\(<\d+ x ([^>]+)>\)", r"\1", text)
    text = re.sub(r"like\((<\d+ x )[^>]+>, (\w+)\)", r"\1\2>", text)
    return re.sub(r"like\(i\d+, (\w+)\)", r"\1", text)
