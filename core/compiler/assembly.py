"""Finds the functions in what LLVM writes, for either vendor, and tells code from the rest."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.compiler.naming import ptx_name
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.tokens import bare
from ptxbuild.core.ptx.stitching import function_bodies
from ptxbuild.core.targets.target import Vendor

_AMD_BODY = re.compile(
    r"; -- Begin function (.+)\n(?s:(.*?))(?:\t\.section\t\.rodata|\n\.Lfunc_end\d+:)"
)
# These differ between a module and a part of it, or with debug information and without.
_NOT_PTX_CODE = re.compile(r"\s*(?://|\$L__\w+:|\.(?:loc|file|shared)\s|$)")
_NOT_AMD_CODE = re.compile(r"\s*(?:[;.]|\S+:(?:\s|$)|$)")
# Directives, labels, and the braces and continuation lines of calls and inline assembly.
_NOT_AN_INSTRUCTION = re.compile(r"\s*(?:[.{}()]|\S+:\s*$)")


class FunctionText(NamedTuple):
    name: str
    start: int  # Of the first line of its body.
    end: int  # Of the last line, before its line end.


def function_texts(assembly: str, vendor: Vendor) -> Iterator[FunctionText]:
    if vendor is Vendor.AMD:
        for match in _AMD_BODY.finditer(assembly):
            yield FunctionText(match[1], match.start(2), match.end(2) - match[2].endswith("\n"))
        return
    yield from map(FunctionText._make, function_bodies(assembly))


def assembly_name(symbol: Entity, vendor: Vendor) -> str:
    return ptx_name(symbol) if vendor is Vendor.NVIDIA else bare(symbol.name)


def is_code(line: str, vendor: Vendor) -> bool:
    return not (_NOT_PTX_CODE if vendor is Vendor.NVIDIA else _NOT_AMD_CODE).match(line)


def is_instruction(line_of_code: str) -> bool:
    return not _NOT_AN_INSTRUCTION.match(line_of_code)
