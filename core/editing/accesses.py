"""Says of the accesses on some lines of PTX which memory they reach, and how threads differ."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from ptxbuild.core.base.source import Lines
from ptxbuild.core.editing.markdown import code_span, paragraphs
from ptxbuild.core.editing.variation import describe_variation
from ptxbuild.core.flow.code.effects import access_form
from ptxbuild.core.flow.code.kernels import Kernel, kernels_of
from ptxbuild.core.flow.code.listing import (
    Instruction,
    UnfollowableError,
    read_kernel,
    refusing_odd_instructions,
)
from ptxbuild.core.flow.explaining.pointers import Root, pointer_roots
from ptxbuild.core.flow.explaining.variation import address_variation
from ptxbuild.core.flow.running.program import Program

_MOST_KERNELS = 3
_MOST_ACCESSES = 32  # Of one kernel. Unrolling repeats the same few.
_MOST_SHOWN = 6

_kernels_of = lru_cache(maxsize=1)(kernels_of)


def describe_accesses(ptx: str, lines: Collection[int]) -> str:
    """As Markdown, each kind once. Lines count from 0."""
    kernels = (each for each in _kernels_of(ptx) if _holds_any(each, lines)) if lines else ()
    described: list[str] = []
    for kernel in islice(kernels, _MOST_KERNELS):
        with suppress(UnfollowableError), refusing_odd_instructions():
            program = Program(read_kernel(kernel))
            accesses = islice(_accesses(program, lines), _MOST_ACCESSES)
            described += (_describe(program, each) for each in accesses)
    return paragraphs(*islice(dict.fromkeys(described), _MOST_SHOWN))


def _holds_any(kernel: Kernel, lines: Collection[int]) -> bool:
    bodies = (range(e.line, e.line + e.code.count("\n") + 1) for e in kernel.symbols.values())
    return any(line in body for body in bodies for line in lines)


def _accesses(program: Program, lines: Collection[int]) -> Iterator[Instruction]:
    symbols = program.listing.kernel.symbols
    tables = {name: Lines(each.code) for name, each in symbols.items()}
    for block in program.blocks:
        for each in (each for each in block.instructions if access_form(each.opcode)):
            own, _ = tables[each.function].position(each.offset)
            if symbols[each.function].line + own in lines:
                yield each


def _describe(program: Program, access: Instruction) -> str:
    opcode, roots = access.opcode, pointer_roots(program, access)
    if opcode.space:
        reach = f"reaches {_memory(opcode.space, roots)}"
    elif lost := next((each for each in roots if each.space is None), None):
        reach = f"is generic, and may reach any memory: its pointer {lost.cause}"
    else:
        spaces = dict.fromkeys(str(each.space) for each in roots)
        known = " or ".join(_memory(each, roots) for each in spaces)
        reach = f"is generic, and reaches {known}" if known else "is generic"
    variation = address_variation(program, access)
    is_own = bool(roots) and all(each.space == "local" for each in roots)
    subject = "The place in the thread's own memory" if is_own else "The address"
    threads = describe_variation(subject, variation.cause if variation else None)
    return f"{code_span(opcode.text)} {reach}. {threads}"


def _memory(space: str, roots: list[Root]) -> str:
    labels = {each.variable.label for each in roots if each.variable and each.space == space}
    named = f" ({', '.join(sorted(labels))})" if labels else ""
    return f"{'constant' if space == 'const' else space} memory{named}"
