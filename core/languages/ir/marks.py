"""Gives each instruction a debug location that holds its index, in place of any that it had."""

import re
from collections.abc import Iterator, Sequence

from ptxbuild.core.base.edits import Edit, Rewrite
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, instructions
from ptxbuild.core.ir.kernels import kernel_convention
from ptxbuild.core.ir.metadata import listed_nodes
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.upgrades import debug_info
from ptxbuild.core.ir.upgrades.upgrade import insertion

HEADER = -1  # The index that stands for a function as a whole.

_FIRST_LINE = 2  # LLVM keeps line 0 for code of its own, and line 1 is the header's.
_VERSION_FLAG = '!"Debug Info Version"'
_UNIT = 2_000_000_000  # Our nodes are numbered from here, beyond any front end's.
_DEBUG_CALL = re.compile(debug_info.INTRINSIC)
_DEBUG_FLAG = re.compile(r'!"(Debug Info Version|Dwarf Version)"')
_HAS_DEBUG_INFO = re.compile(r"!dbg|!DI[A-Z]")


def marked(outline: Outline, names: Sequence[str], marks_entry: bool = False) -> str:
    """The text with our debug locations. A function's file is called by its place in `names`.

    AMD's back end loads a kernel's arguments at the location of its first instruction. With
    `marks_entry`, that is one of ours, which gives no code and has the header's location.
    """
    edits = list(_without_debug_info(outline))
    nodes = [
        f"!llvm.dbg.cu = !{{!{_UNIT}}}",
        f"!llvm.module.flags = !{{!{_UNIT + 1}}}",
        # Any fuller kind of debug information changes the code.
        f"!{_UNIT} = distinct !DICompileUnit(language: DW_LANG_C, file: {_file(0)},"
        " emissionKind: DebugDirectivesOnly)",
        f"!{_UNIT + 1} = !{{i32 2, {_VERSION_FLAG}, i32 3}}",
    ]
    for number, name in enumerate(names):
        function, scope = outline.by_name[name], f"!{_UNIT + 2 + number}"
        own = [insertion(function.body_start, f" !dbg {scope} ")]
        if marks_entry and kernel_convention(function) == "amdgpu_kernel":
            own += _entry_mark(function, scope)
        for line, end in _instruction_ends(function):
            own.append(insertion(end, f", !dbg !DILocation(line: {line}, scope: {scope})"))
        edits += (edit.shifted(outline.start(function)) for edit in own)
        nodes.append(
            f'{scope} = distinct !DISubprogram(name: "f", file: {_file(number)}, line: 1,'
            " scopeLine: 1, type: !DISubroutineType(types: !{}),"
            f" spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !{_UNIT})"
        )
    return "\n".join([Rewrite(outline.text, edits).text, *nodes])


def _entry_mark(function: Entity, scope: str) -> list[Edit]:
    listed = (each for each in instructions(function) if not _is_debug_record(each))
    first = next((each for each in listed if each.opcode != "alloca"), None)
    call = f"call void @llvm.sideeffect(), !dbg !DILocation(line: 1, scope: {scope}) "
    return [insertion(first.start, call)] if first else []


def index_of_line(line: int) -> int:
    return max(line - _FIRST_LINE, HEADER)


def _file(number: int) -> str:
    return f'!DIFile(filename: "{number}", directory: "")'


@fact
def _instruction_ends(function: Entity) -> list[tuple[int, int]]:
    numbered = enumerate(instructions(function), _FIRST_LINE)
    return [(line, each.span.end) for line, each in numbered if not _is_debug_record(each)]


def _is_debug_record(instruction: Instruction) -> bool:
    return instruction.opcode.startswith("#") or bool(_DEBUG_CALL.search(instruction.text))


def _without_debug_info(outline: Outline) -> Iterator[Edit]:
    for flag in listed_nodes(outline, "!llvm.module.flags"):
        # No flag may come twice, and DWARF 5 with directives only crashes the AMDGPU back end.
        yield Edit(*outline.span(flag), _DEBUG_FLAG.sub(r'!"replaced \1"', flag.text))
    if _HAS_DEBUG_INFO.search(outline.text):
        for entity in outline.entities:
            yield from (edit.shifted(outline.start(entity)) for edit in _removals(entity))


@fact
def _removals(entity: Entity) -> list[Edit]:
    records = filter(_is_debug_record, instructions(entity))
    return [*debug_info.removals(entity), *(Edit(*record.span, "") for record in records)]
