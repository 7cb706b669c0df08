"""What differs between PTX and AMD's assembly, for code that handles both."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from ptxbuild.core.amdgcn import code as amdgcn_code
from ptxbuild.core.amdgcn import functions as amdgcn
from ptxbuild.core.amdgcn import stitching as amdgcn_stitching
from ptxbuild.core.base.code import Jump
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.numbering import Numbering
from ptxbuild.core.base.stitching import Body, Skeleton
from ptxbuild.core.ptx import code as ptx_code
from ptxbuild.core.ptx import functions as ptx
from ptxbuild.core.ptx import stitching as ptx_stitching
from ptxbuild.core.ptx.numbering import NUMBERING
from ptxbuild.core.targets.target import Target, Vendor, vendor_of_arch

# Directives, labels, and the braces of calls and inline assembly.
_NOT_AN_INSTRUCTION = re.compile(r"\s*(?:[.{}]|\S+:\s*$)")


class Symbol(NamedTuple):
    """A function or a variable that an artifact defines."""

    name: str
    span: Span
    is_function: bool
    is_kernel: bool = False


class AssemblyFormat(NamedTuple):
    """A notation for generated code: how to split it into functions, and to match lines."""

    title: str  # For users.
    markdown_language: str
    bodies: Callable[[str], Iterator[tuple[str, Span]]]  # Each function's name and its lines.
    # Lines that differ between a module and a part of it, or with line information and without.
    not_code: re.Pattern[str]
    numbering: Numbering
    take_apart: Callable[[str], Skeleton]  # Raises UnstitchableError.
    stitch: Callable[[Skeleton, Mapping[str, Body]], str]
    comment: str  # What starts one.
    symbols: Callable[[str], Iterator[Symbol]]  # In any layout, unlike `bodies`.
    only_code: Callable[[str], str]  # Blanks comments and strings, as the next two need.
    opcodes: Callable[[str], dict[int, str]]
    jumps: Callable[[str], Iterator[Jump]]

    def is_code(self, line: str) -> bool:
        return not self.not_code.match(line)

    def instruction_count(self, text: str) -> int:
        """How many instructions a function has, or some of its lines."""
        return _instruction_count(text, self)

    def align(self, lines: Sequence[str], located: Sequence[str]) -> dict[int, int | None]:
        """For each line of code in `lines`, its place in a copy made with line information.

        `located` is only code. Line information can change registers, and even an instruction.
        """
        numbers = [number for number, line in enumerate(lines) if self.is_code(line)]
        matches = matched([lines[number] for number in numbers], located)
        return dict(zip(numbers, matches, strict=True))


@lru_cache(maxsize=1024)  # An edit leaves most functions as they were.
def _instruction_count(text: str, form: AssemblyFormat) -> int:
    return len(form.opcodes(form.only_code(text)))


def matched(code: Sequence[str], located: Sequence[str]) -> list[int | None]:
    """For each line of code, its place in a copy that may differ in numbers and a few lines."""
    if code == located or list(map(_opcode, code)) == list(map(_opcode, located)):
        return list(range(len(code)))
    first, second = ([re.sub(r"\d+", "", line) for line in each] for each in (code, located))
    matches: list[int | None] = [None] * len(code)
    for start, their_start, length in SequenceMatcher(None, first, second).get_matching_blocks():
        matches[start : start + length] = range(their_start, their_start + length)
    return matches


def _ptx_symbols(text: str) -> Iterator[Symbol]:
    from ptxbuild.core.ptx.outline import PtxOutline  # Not for a plain build.

    outline = PtxOutline(text)
    yield from (Symbol(each.name, each.span, False) for each in outline.variables)
    for each in (f.declaration for f in outline.functions if f.body_start is not None):
        yield Symbol(each.name, each.span, True, each.kind == ".entry")


def _amd_symbols(text: str) -> Iterator[Symbol]:
    yield from (Symbol(name, span, False) for name, span in amdgcn.variables(text))
    kernels = amdgcn.kernels(text)
    yield from (Symbol(name, span, True, name in kernels) for name, span in amdgcn.bodies(text))


PTX = AssemblyFormat(
    "PTX",
    "ptx",
    ptx.bodies,
    re.compile(r"\s*(?://|\$L__\w+:|\.(?:loc|file|shared)\s|$)"),
    numbering=NUMBERING,
    take_apart=ptx_stitching.take_apart,
    stitch=ptx_stitching.stitch,
    comment="//",
    symbols=_ptx_symbols,
    only_code=ptx_code.only_code,
    opcodes=ptx_code.opcodes,
    jumps=ptx_code.jumps,
)
AMDGCN = AssemblyFormat(
    "assembly",
    "asm",
    amdgcn.bodies,
    re.compile(r"\s*(?:[;.]|\S+:(?:\s|$)|$)"),
    numbering=amdgcn_stitching.NUMBERING,
    take_apart=amdgcn_stitching.take_apart,
    stitch=amdgcn_stitching.stitch,
    comment=";",
    symbols=_amd_symbols,
    only_code=amdgcn_code.only_code,
    opcodes=amdgcn_code.opcodes,
    jumps=amdgcn_code.jumps,
)


def format_of(target: Target) -> AssemblyFormat:
    return format_of_arch(target.arch)


def format_of_arch(arch: str) -> AssemblyFormat:
    return PTX if vendor_of_arch(arch) is Vendor.NVIDIA else AMDGCN


def is_instruction(line_of_code: str) -> bool:
    """Whether the line is an instruction, or a part of one."""
    return not _NOT_AN_INSTRUCTION.match(line_of_code)


def without_tabs(lines: Sequence[str]) -> str:
    """Lines of code without the compiler's tabs."""
    return "\n".join(" ".join(line.split()) for line in lines)


def _opcode(line: str) -> str:
    return "".join(line.split(None, 1)[:1]).rstrip("0123456789")
