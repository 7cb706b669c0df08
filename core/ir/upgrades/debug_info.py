"""Debug information in the formats of LLVM 6 and older. It is dropped, as LLVM itself drops it."""

import re
from collections.abc import Iterator

from ptxbuild.core.base.edits import Edit
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import instructions_with
from ptxbuild.core.ir.metadata import listed_nodes
from ptxbuild.core.ir.outline import Block, Outline
from ptxbuild.core.ir.tokens import STRING, find_in_code
from ptxbuild.core.ir.upgrades.upgrade import Upgrade, from_text_alone

INTRINSIC = r'@"?llvm\.dbg\.'

_COMPILE_UNITS = "!llvm.dbg.cu"
_OBSOLETE_FIELD = r", (?:subprograms|variables|function): "
_ATTACHMENT = r",?[ \t]*!dbg\s+!\d+"


def is_obsolete(outline: Outline) -> bool:
    units = listed_nodes(outline, _COMPILE_UNITS)
    has_old_unit = any("!DICompileUnit" not in unit.text for unit in units)
    return has_old_unit or (bool(units) and any(map(_has_obsolete_field, outline.blocks)))


@fact
def _has_obsolete_field(block: Block) -> bool:
    nodes = block.by_kind.get(Kind.METADATA, ())
    return any(
        re.search(_OBSOLETE_FIELD, re.sub(STRING, "", node.text))
        for node in nodes
        if "!DISubprogram" in node.text or "!DICompileUnit" in node.text
    )


def removals(entity: Entity) -> Iterator[Edit]:
    if entity.name == _COMPILE_UNITS or entity.name.startswith("@llvm.dbg."):
        yield Edit(0, len(entity.text), "")
    elif entity.kind is Kind.METADATA:
        if node := re.match(r"!\d+\s*=\s*(?:distinct\s+)?(?=![A-Z])", entity.text):
            # A loop's metadata lists its locations, and LLVM crashes on an empty node there.
            yield Edit(node.end(), len(entity.text), '!{!"dropped"}')
    else:
        yield from (Edit(*call.span, "") for call in instructions_with(entity, INTRINSIC))
        yield from (Edit(*each.span, "") for each in find_in_code(_ATTACHMENT, entity.text))


UPGRADE = Upgrade("debug information, so this is left out", "", "", from_text_alone(removals))
