"""What a host program must know to launch the kernels of an artifact."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ptxbuild.core.amdgcn.metadata import kernel_metadata
from ptxbuild.core.ptx.functions import headers
from ptxbuild.core.ptx.tokens import COMMENT_OR_STRING
from ptxbuild.core.ptx.tuning import tuning_of
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import Vendor, vendor_of_arch

_TYPE = re.compile(r"\.((?:[bsuf]|bf)(8|16|32|64|128)(x2)?|texref|surfref|samplerref)\b")
_VECTOR = re.compile(r"\.v([248])\b")
_ALIGN = re.compile(r"\.align\s+(\d{1,9})")
_NAME = re.compile(r"(?<![\w$%.])([A-Za-z_$%][\w$]*+)((?>(?:\s*+\[\d{0,12}\])*))")
_POINTER = re.compile(r"\.ptr\b\s*(?:\.(global|shared|const|local))?")
_SHAPES = {
    "maxntid": "max_threads",
    "reqntid": "required_threads",
    "reqnctapercluster": "cluster_size",
}
_COUNTS = {
    "minnctapersm": "min_blocks",
    "maxnreg": "max_registers",
    "maxclusterrank": "max_cluster_blocks",
}

_SMALL_PARAMETER_BYTES = 4352  # Up to here, they fit in their usual place.

Bounds = dict[str, int | list[int]]


class Parameter(NamedTuple):
    name: str
    type: str
    size: int
    offset: int
    points_to: str | None  # An address space, where the artifact says that it is a pointer.


class _Element(NamedTuple):
    type: str
    size: int
    align: int
    points_to: str | None


class Signature(NamedTuple):
    name: str
    parameters: list[Parameter]
    launch_bounds: Bounds


def signatures(artifact: str, arch: str) -> Iterator[Signature]:
    if vendor_of_arch(arch) is Vendor.AMD:
        return _amd_signatures(artifact)
    return (
        Signature(name, _ptx_parameters(parameters, arch), _ptx_bounds(tuning))
        for name, parameters, tuning in _kernel_headers(artifact)
    )


def kernel_symbols(artifact: str, arch: str) -> list[str]:
    if vendor_of_arch(arch) is Vendor.AMD:
        return [each.name for each in kernel_metadata(artifact)]
    return [name for name, _, _ in _kernel_headers(artifact)]


def launch_bounds(ptx: str) -> dict[str, Bounds]:
    return {name: _ptx_bounds(tuning) for name, _, tuning in _kernel_headers(ptx)}


def _kernel_headers(ptx: str) -> Iterator[tuple[str, str, str]]:
    """Each kernel's name, its parameters, and the directives after those."""
    for name, kind, name_span, _, body_start in headers(ptx):
        if kind == ".entry" and body_start is not None:
            header = COMMENT_OR_STRING.sub(" ", ptx[name_span.end : body_start])
            parameters, _, tuning = header.rpartition(")")
            yield name, parameters, tuning


@lru_cache(maxsize=256)
def _element(qualifiers: str) -> _Element | None:
    """What the words before a parameter's name say."""
    if not (type_ := _TYPE.search(qualifiers)):
        return None
    vector, pointer = _VECTOR.search(qualifiers), _POINTER.search(qualifiers)
    size = int(type_[2] or 64) // 8 * (2 if type_[3] else 1) * (int(vector[1]) if vector else 1)
    # After `.ptr`, the alignment is that of what it points to.
    align = _ALIGN.search(qualifiers.partition(".ptr")[0])
    space = pointer and (pointer[1] or "generic")
    return _Element(type_[1], size, (align and int(align[1])) or size, space)


def _ptx_bounds(tuning: str) -> Bounds:
    bounds: Bounds = {}
    for directive, numbers in tuning_of(tuning).items():
        if directive in _SHAPES:
            bounds[_SHAPES[directive]] = list(numbers)
        elif directive in _COUNTS:
            bounds[_COUNTS[directive]] = numbers[0]
    return bounds


def _ptx_parameters(text: str, arch: str) -> list[Parameter]:
    names = filter(None, map(_NAME.search, text.split(",")))
    declared = [(n[1], n[2], each) for n in names if (each := _element(n.string[: n.start()]))]

    def laid_out(start: int) -> Iterator[Parameter]:
        offset = 0
        for name, lengths, (type_, size, align, space) in declared:
            size *= math.prod(map(int, re.findall(r"\d+", lengths)[:8])) if lengths else 1
            offset += -(start + offset) % align
            yield Parameter(name, type_ + lengths, size, offset, space)
            offset += size

    plain = list(laid_out(0))
    if all(each.align <= 16 for _, _, each in declared):  # Every start is a multiple of that.
        return plain
    return list(laid_out(_parameter_start(arch, plain[-1].offset + plain[-1].size)))


def _parameter_start(arch: str, size: int) -> int:
    """Where parameters begin in the constant bank, on GPUs for which ptxas aligns that address.

    For the others it aligns the offset. Measured with ptxas 11.8, 12.9 and 13.0.
    """
    generation = nvptx.generation(arch)
    if 70 <= generation < 90 and size <= _SMALL_PARAMETER_BYTES:
        return 0x160
    return 0x210 if generation == 90 else 0


def _amd_signatures(assembly: str) -> Iterator[Signature]:
    for kernel in kernel_metadata(assembly):
        parameters = [
            Parameter(
                each.text("name"),
                each.text("value_kind"),
                each.number("size") or 0,
                each.number("offset") or 0,
                each.text("address_space") or None,
            )
            for each in kernel.arguments
            if not each.text("value_kind").startswith("hidden_")
        ]
        bounds: Bounds = {}
        if most := kernel.fields.number("max_flat_workgroup_size"):
            bounds["max_threads"] = [most, 1, 1]
        if kernel.required_threads:
            bounds["required_threads"] = kernel.required_threads
        yield Signature(kernel.name, parameters, bounds)
