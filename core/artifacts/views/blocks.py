"""Divides the lines of a function into basic blocks, going by its labels and branches alone."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, pairwise
from typing import NamedTuple

from ptxbuild.core.artifacts.formats import AssemblyFormat
from ptxbuild.core.base.code import Jump
from ptxbuild.core.base.source import Lines

MARK = "%bb."  # LLVM's comments call a block without a label by this and its number.
_MARK = re.compile(rf"(?://|;) ({re.escape(MARK)}\d+):")
_NUMBERED = re.compile(rf"(?:BB\d+_|{re.escape(MARK)})(\d{{1,9}})$")


class Block(NamedTuple):
    """Lines that run from the first to the last."""

    name: str  # Its label, or else a mark.
    lines: range
    successors: dict[int, str]  # The index of each, and the condition on which it follows.


def find_blocks(lines: Sequence[str], form: AssemblyFormat) -> list[Block]:
    """The blocks in order. The lines before the first declare the function and its registers."""
    code = Lines(form.only_code("\n".join(lines)))
    instructions = [code.position(offset)[0] for offset in form.opcodes(code.text)]
    jumps = [(code.position(each.offset)[0], each) for each in form.jumps(code.text)]
    names = {n: mark[1] for n, line in enumerate(lines) if (mark := _MARK.match(line))}
    names |= ((code.position(at)[0], name) for _, e in jumps for at, name in e.targets.items())
    branches = {line: jump for line, jump in jumps if jump.targets or not jump.guard}
    starts = sorted({*names, *_unnamed_starts(instructions, branches, sorted(names), code)})
    ranges = [range(*pair) for pair in pairwise([*starts, len(lines)])]
    index_at = {line: index for index, own in enumerate(ranges) for line in own}

    successors: list[dict[int, str]] = [{} for _ in starts]
    closed = set()
    for index, jump in ((index_at[line], each) for line, each in jumps if line in index_at):
        for offset in jump.targets:
            successors[index].setdefault(index_at[code.position(offset)[0]], jump.guard)
        if not jump.guard:
            closed.add(index)
    for index in set(range(len(starts) - 1)) - closed:
        successors[index][index + 1] = ""
    return list(map(Block, _numbered([names.get(each) for each in starts]), ranges, successors))


def _unnamed_starts(
    instructions: Sequence[int], branches: Mapping[int, Jump], named: Sequence[int], code: Lines
) -> Iterator[int]:
    """Where the blocks start that no label does: the entry, and what follows a branch."""
    if instructions and not (named and named[0] <= instructions[0]):
        yield instructions[0]
    labelled = set(named)
    for line, following in pairwise(instructions):
        if line not in branches or not labelled.isdisjoint(range(line + 1, following + 1)):
            continue
        # A branch and the jump that is its other way end one block together.
        other_way = branches.get(following)
        is_pair = branches[line].guard and other_way and other_way.targets and not other_way.guard
        if line < following and not is_pair:
            yield next(each for each in count(line + 1) if code[each].strip())


def _numbered(names: Sequence[str | None]) -> Iterator[str]:
    """A name for each block. One that lacks it gets the next number that no label has."""
    numbers = [int(m[1]) if name and (m := _NUMBERED.search(name)) else None for name in names]
    taken, last = set(numbers), -1
    for name, number in zip(names, numbers, strict=True):
        last = next(n for n in count(last + 1) if n not in taken) if number is None else number
        taken.add(last)
        yield name or f"{MARK}{last}"
