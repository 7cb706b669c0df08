"""The sizes of waves and workgroups that a function for AMD's GPUs runs with."""

import math
import re

from ptxbuild.core.ir.attributes import string_attributes
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.metadata import elements
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.tokens import integer
from ptxbuild.core.targets.target import Target

_LARGEST_WORKGROUP = 1024


def wave_size(function: Entity, outline: Outline, target: Target) -> int:
    features = target.amd_features + _attribute(function, outline, "target-features")
    is_wide = re.match(r"gfx[6-9]", target.arch) or "+wavefrontsize64" in features
    return 64 if is_wide else 32


def most_threads(function: Entity, outline: Outline) -> int:
    """The largest workgroup that its attributes allow."""
    required = re.search(r"!reqd_work_group_size\s+(!\d+)", function.head)
    if required and (node := outline.by_name.get(required[1])):
        return math.prod(integer(each[-1].text) or 1 for each in elements(node))
    most = _attribute(function, outline, "amdgpu-flat-work-group-size").rpartition(",")[2]
    return integer(most.strip()) or _LARGEST_WORKGROUP


def _attribute(function: Entity, outline: Outline, key: str) -> str:
    return next(
        (each.value for each in string_attributes(function, outline) if each.key == key), ""
    )
