"""Marks blocks and loops in a function's code, in the words and layout of `llc`."""

import re
from collections.abc import Iterator, Sequence

from ptxbuild.core.artifacts.formats import AssemblyFormat
from ptxbuild.core.artifacts.views.blocks import MARK, Block, find_blocks
from ptxbuild.core.artifacts.views.loops import Loops
from ptxbuild.core.artifacts.views.view import Line

_COMMENT_COLUMN = 40
_FUNCTION_PREFIX = re.compile(r"BB\d+_")


def with_blocks_marked(lines: Sequence[Line], form: AssemblyFormat) -> list[Line]:
    """The lines, with a comment where a block has no label, and on each block within a loop."""
    if any(line.text.startswith(f"{form.comment} {MARK}") for line in lines):
        return list(lines)  # LLVM has marked them itself.
    blocks = find_blocks([line.text for line in lines], form)
    loops, names = Loops(blocks), _short_names(blocks)
    marked = list(lines[: blocks[0].lines.start if blocks else None])
    for index, block in enumerate(blocks):
        own = list(lines[block.lines.start : block.lines.stop])
        has_label = not block.name.startswith(MARK)
        first = own.pop(0) if has_label else Line(f"{form.comment} {block.name}:")
        notes = [f"{form.comment} {note}" for note in _notes(index, loops, names)]
        if notes and "/*" not in first.text:  # That comment may go on in the next line.
            marked.append(first._replace(text=f"{first.text:{_COMMENT_COLUMN - 1}} {notes[0]}"))
            marked += (Line(" " * _COMMENT_COLUMN + note) for note in notes[1:])
        else:
            marked.append(first)
        marked += own
    return marked


def _short_names(blocks: Sequence[Block]) -> list[str]:
    """What the notes call each block: `$L__BB1_2` is `BB1_2`."""
    prefixes = (found[0] for each in blocks if (found := _FUNCTION_PREFIX.search(each.name)))
    prefix = next(prefixes, MARK)
    return [each.name.removeprefix("$L__").replace(MARK, prefix) for each in blocks]


def _notes(block: int, loops: Loops, names: Sequence[str]) -> Iterator[str]:
    around = loops.around(block)
    if not loops.is_header(block):
        yield from (f"  in Loop: Header={names[each]} Depth={len(around)}" for each in around[-1:])
        return
    for depth, parent in enumerate(around[:-1], 1):
        yield f"{'  ' * depth}Parent Loop {names[parent]} Depth={depth}"
    inner, depth = loops.inside(block), len(around)
    yield f"=>{'  ' * (depth - 1)}This {'' if inner else 'Inner '}Loop Header: Depth={depth}"
    for child in inner:
        depth = len(loops.around(child))
        yield f"{'  ' * depth}Child Loop {names[child]} Depth {depth}"
