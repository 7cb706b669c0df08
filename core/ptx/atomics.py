"""Gives atomics in LLVM's PTX the ordering and scope that LLVM 22 drops.

LLVM chooses the instruction for each type and address space. `ir/atomics.py` has put a comment on
either side of the operation, and here those become qualifiers, or fences on older GPUs.
"""

import re

from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import Target

MARK = "// ptxbuild atomic"  # Then `begin` or `end`, LLVM's ordering and PTX's scope.
FIRST_WITH_ORDERING = 70
FIRST_WITH_SCOPES = 60

_FIRST_WITH_CLUSTERS = 90
_MARK_LINES = rf"\t// begin inline asm\n\t{MARK} (begin|end) (\w+) (\w+)\n\t// end inline asm\n"
# A loop that LLVM makes of an operation uses `cas`, and has all the qualifiers that the GPU knows.
_BARE_ATOM = re.compile(
    r"(?m)^\tatom(?=\.(?!(?:relaxed|acquire|release|acq_rel|cta|cluster|gpu|sys)\.))(?!\S*\.cas\.)"
)
# A sequentially consistent operation is a fence and then an acquire, as in LLVM's `cmpxchg`.
_SEMANTICS = {"monotonic": "relaxed", "seq_cst": "acquire"}
_FENCED = {"begin": ("release", "acq_rel", "seq_cst"), "end": ("acquire", "acq_rel", "seq_cst")}
_MEMBAR_LEVELS = {"cta": "cta", "gpu": "gl", "sys": "sys"}


def order_atomics(assembly: str, target: Target) -> str:
    if MARK not in assembly:
        return assembly
    generation = nvptx.generation(target.arch)
    first, *rest = re.split(_MARK_LINES, assembly)
    parts = [first]
    for side, ordering, scope, code in zip(*(rest[field::4] for field in range(4)), strict=True):
        if scope == "cluster" and generation < _FIRST_WITH_CLUSTERS:
            scope = "gpu"
        if generation < FIRST_WITH_ORDERING and ordering in _FENCED[side]:
            parts.append(f"\tmembar.{_MEMBAR_LEVELS[scope]};\n")
        if side == "begin":
            block, label, others = code.partition("\n$L__BB")
            code = _BARE_ATOM.sub(_atom(ordering, scope, generation), block, 1) + label + others
        parts.append(code)
    return "".join(parts)


def _atom(ordering: str, scope: str, generation: int) -> str:
    if generation < FIRST_WITH_ORDERING:
        return f"\tatom.{scope}" if generation >= FIRST_WITH_SCOPES else "\tatom"
    fence = f"\tfence.sc.{scope};\n" if ordering == "seq_cst" else ""
    return f"{fence}\tatom.{_SEMANTICS.get(ordering, ordering)}.{scope}"
