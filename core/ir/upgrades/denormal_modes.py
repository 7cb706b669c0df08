"""Whether a function flushes denormals, as older and newer releases of LLVM say it."""

import re
from collections.abc import Iterator

from ptxbuild.core.base.edits import Edit
from ptxbuild.core.ir.attributes import written_attributes
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.tokens import find_in_code
from ptxbuild.core.ir.upgrades.upgrade import Upgrade, from_text_alone, insertion

_FOR_ALL, _FOR_FLOAT = "denormal-fp-math", "denormal-fp-math-f32"
_MODES = {"preservesign": "preserve-sign", "positivezero": "positive-zero"}
_FLUSH, _KEEP = "preserve-sign,preserve-sign", "ieee,ieee"
_ENVIRONMENT = r"(?<![-\w$.%@!])denormal_fpenv\([\w\s:|,]+\)"


def _newer_attribute(entity: Entity) -> Iterator[Edit]:
    for found in find_in_code(_ENVIRONMENT, entity.text):
        attributes = []
        for part in found.text.partition("(")[2].split(","):
            only_for, _, modes = part.rpartition(":")
            names = ",".join(_MODES.get(name, name) for name in re.findall(r"\w+", modes))
            attributes.append(f'"{_FOR_FLOAT if only_for else _FOR_ALL}"="{names}"')
        yield Edit(*found.span, " ".join(attributes))


def _older_attributes(entity: Entity) -> Iterator[Edit]:
    """Rewrites the attributes of LLVM 10 and older, which LLVM 22 reads but disregards."""
    has_attributes = entity.kind in (Kind.ATTRIBUTES, Kind.DEFINITION)
    written = written_attributes(entity) if has_attributes else []
    if any(each.key == _FOR_FLOAT for each in written):
        return
    for _, span, key, value in written:
        features = value.split(",") if key == "target-features" else []
        if (key, value) == ("nvptx-f32ftz", "true"):
            yield Edit(*span, f'"{_FOR_FLOAT}"="{_FLUSH}"')
        elif {"-fp32-denormals", "-fp64-fp16-denormals"}.intersection(features):
            mode = _FLUSH if "-fp32-denormals" in features else _KEEP
            others = f' "{_FOR_ALL}"="{_FLUSH}"' * ("-fp64-fp16-denormals" in features)
            yield insertion(span.end, f' "{_FOR_FLOAT}"="{mode}"{others}')


_WHAT = "denormal modes"
_FIND_OLDER = from_text_alone(_older_attributes)
UPGRADES = (
    Upgrade(_WHAT, "denormal_fpenv", "", from_text_alone(_newer_attribute)),
    Upgrade(_WHAT, "nvptx-f32ftz", "", _FIND_OLDER),
    Upgrade(_WHAT, "-denormals", "", _FIND_OLDER),
)
