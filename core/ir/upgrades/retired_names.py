"""Intrinsics that LLVM 22 knows under another name, and does not upgrade by itself."""

import re
from collections.abc import Iterator

from ptxbuild.core.base.edits import Edit
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import mentions
from ptxbuild.core.ir.tokens import bare
from ptxbuild.core.ir.upgrades.upgrade import Upgrade

_RENAMES = (
    (r"^llvm\.ptx\.read\.", "llvm.nvvm.read.ptx.sreg."),
    (r"^llvm\.ptx\.bar\.sync$", "llvm.nvvm.barrier.cta.sync.aligned.all"),
    (r"^llvm\.cuda\.syncthreads$", "llvm.nvvm.barrier0"),
    (r"^(llvm\.nvvm\.tex\..*)\.v4i32\b", r"\1.v4s32"),
    (r"^(llvm\.nvvm\.tex\..*)\.i32$", r"\1.s32"),
    (r"^(llvm\.nvvm\.ld[ug])\.([ifp])\.global\b", r"\1.global.\2"),
    (r"^llvm\.nvvm\.match\.all\.sync\.i(32|64)$", r"llvm.nvvm.match.all.sync.i\1p"),
)


def current_name(name: str) -> str | None:
    """Today's name for a retired one. Neither has an `@`."""
    renamed = name
    for pattern, replacement in _RENAMES:
        renamed = re.sub(pattern, replacement, renamed)
    return None if renamed == name else renamed


def _renames(entity: Entity, outline: Outline) -> Iterator[Edit]:
    for old, places in mentions(entity).items():
        if name := current_name(bare(old)):
            if entity.kind is Kind.DECLARATION and f"@{name}" in outline.by_name:
                yield Edit(0, len(entity.text), "")
            else:
                yield from (Edit(*place.span, f"@{name}") for place in places)


UPGRADES = (
    Upgrade(
        "the name of this intrinsic",
        "llvm.",
        r"llvm\.(?:ptx\.|cuda\.|nvvm\.(?:tex\.|ld[ug]\.[ifp]\.|match\.all))",
        _renames,
    ),
)
