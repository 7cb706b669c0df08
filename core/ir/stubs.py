"""Stand-ins for functions: the same header, and next to no body."""

import re

from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity, Kind


def with_body(function: Entity, statements: str = "") -> str:
    head = re.sub(r"!dbg\s+!\d+", "", function.head) if "!dbg" in function.head else function.head
    return f"{head}{{\n{statements}unreachable\n}}"


@fact
def stub(function: Entity) -> Entity:
    return Entity(Kind.DEFINITION, function.name, with_body(function))
