"""Gives atomics in LLVM's PTX the ordering and scope that LLVM 22 drops.

LLVM still chooses the instruction for each type and address space. A comment goes on either side of
the operation in the IR, and in the PTX those become qualifiers, or fences on older GPUs.
"""

import re
from collections.abc import Iterator

from ptxbuild.core.base.edits import Edit, Rewrite
from ptxbuild.core.ir.atomics import Atomic, is_meant_relaxed, weakened_atomics
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.llvm.jobs import ATOMIC_MARK

_LOCATION = re.compile(r",\s*!dbg\s+(?:!\d+|!DILocation\([^()]*\))")
_MARK_LINES = (
    rf"\t// begin inline asm\n\t{ATOMIC_MARK} (begin|end) (\w+) (\w+)\n\t// end inline asm\n"
)
# A loop that LLVM makes of an operation uses `cas`, and has all the qualifiers that the GPU knows.
_BARE_ATOM = re.compile(
    r"(?m)^\tatom(?=\.(?!(?:relaxed|acquire|release|acq_rel|cta|cluster|gpu|sys)\.))(?!\S*\.cas\.)"
)
# A sequentially consistent operation is a fence and then an acquire, as in LLVM's `cmpxchg`.
_SEMANTICS = {"monotonic": "relaxed", "seq_cst": "acquire"}
_FENCED = {"begin": ("release", "acq_rel", "seq_cst"), "end": ("acquire", "acq_rel", "seq_cst")}
_MEMBAR_LEVELS = {"cta": "cta", "gpu": "gl", "sys": "sys"}


def mark_atomics(text: str, target: Target) -> str:
    outline = Outline(text)
    edits = (
        edit.shifted(outline.start(function))
        for function in outline.definitions
        for atomic in weakened_atomics(function, outline, target)
        if not is_meant_relaxed(atomic, outline)
        for edit in _marks(atomic, function)
    )
    return Rewrite(text, edits).text


def _marks(atomic: Atomic, function: Entity) -> Iterator[Edit]:
    """Comments as assembly, whose side effects and `nomerge` keep them beside the operation."""
    start, end = atomic.span
    location = "".join(_LOCATION.findall(function.text, start, end))
    is_wide = str(atomic.value) in ("i128", "fp128", "ppc_fp128")
    if is_wide and (atomic.operation, atomic.ordering) == ("xchg", "seq_cst"):
        # LLVM orders this one by itself, but crashes unless it is given the two halves.
        yield Edit(start, start, f' fence syncscope("{atomic.syncscope}") seq_cst{location} ')
        yield Edit(*atomic.ordering_span, "acquire")
        return
    for side, offset in ("begin", start), ("end", end):
        comment = f"{ATOMIC_MARK} {side} {atomic.ordering} {atomic.scope}"
        call = f' call void asm sideeffect "{comment}", ""() nomerge nounwind{location} '
        yield Edit(offset, offset, call)


def order_atomics(assembly: str, target: Target) -> str:
    generation = nvptx.generation(target.arch)
    first, *rest = re.split(_MARK_LINES, assembly)
    parts = [first]
    for side, ordering, scope, code in zip(*(rest[field::4] for field in range(4)), strict=True):
        if scope == "cluster" and generation < nvptx.FIRST_WITH_CLUSTERS:
            scope = "gpu"
        if generation < nvptx.FIRST_WITH_ORDERING and ordering in _FENCED[side]:
            parts.append(f"\tmembar.{_MEMBAR_LEVELS[scope]};\n")
        if side == "begin":
            block, label, others = code.partition("\n$L__BB")
            code = _BARE_ATOM.sub(_atom(ordering, scope, generation), block, 1) + label + others
        parts.append(code)
    return "".join(parts)


def _atom(ordering: str, scope: str, generation: int) -> str:
    if generation < nvptx.FIRST_WITH_ORDERING:
        return f"\tatom.{scope}" if generation >= nvptx.FIRST_WITH_SCOPES else "\tatom"
    fence = f"\tfence.sc.{scope};\n" if ordering == "seq_cst" else ""
    return f"{fence}\tatom.{_SEMANTICS.get(ordering, ordering)}.{scope}"
