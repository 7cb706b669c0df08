"""Adds to an assembler's figures what follows from the code and its launches."""

import math
import re
from collections.abc import Sequence

from ptxbuild.core.amdgcn.metadata import kernel_metadata
from ptxbuild.core.artifacts.artifact import Artifact
from ptxbuild.core.artifacts.formats import format_of
from ptxbuild.core.artifacts.launching import Launches
from ptxbuild.core.artifacts.signatures import Bounds, launch_bounds
from ptxbuild.core.artifacts.symbols import SymbolTable
from ptxbuild.core.ptx.symbols import reached_from, symbols_of
from ptxbuild.core.ptx.tokens import NAME
from ptxbuild.core.targets.launch import Launch
from ptxbuild.core.targets.target import Vendor
from ptxbuild.core.targets.usage import Usage

_DYNAMIC_SHARED = re.compile(rf"\.extern\s++\.shared\b[^;\[]*?\s({NAME})\s*+\[\s*+0?\s*+\]")


def completed(kernels: Sequence[Usage], artifact: Artifact, launches: Launches) -> list[Usage]:
    """The figures with each kernel's instructions, and its occupancy under its launches."""
    if not kernels:
        return []
    table = SymbolTable(artifact.text, format_of(artifact.target))
    counts = {name: table.instruction_count(name) for name in table.functions}
    kernels = [each._replace(instructions=counts.get(each.kernel, 0)) for each in kernels]
    if artifact.target.vendor is Vendor.AMD:
        required = {each.name: each.required_threads for each in kernel_metadata(artifact.text)}
        bounds: dict[str, Bounds] = {k: {"required_threads": v} for k, v in required.items()}
        dynamic = {each.kernel for each in kernels if each.dynamic_shared_bytes is None}
    else:
        bounds = launch_bounds(artifact.text)
        dynamic = _with_dynamic_shared([each.kernel for each in kernels], artifact.text)
    return [
        _at_worst(
            each, launches.get(each.kernel, ()), bounds.get(each.kernel, {}), each.kernel in dynamic
        )
        for each in kernels
    ]


def _with_dynamic_shared(kernels: Sequence[str], ptx: str) -> set[str]:
    """The kernels that use shared memory whose size the launch gives."""
    if not (arrays := set(_DYNAMIC_SHARED.findall(ptx))):
        return set()
    references = symbols_of(ptx).references
    return {each for each in kernels if reached_from([each], references) & arrays}


def _at_worst(usage: Usage, launches: Sequence[Launch], bounds: Bounds, is_dynamic: bool) -> Usage:
    """The usage under the known launch with the lowest occupancy."""

    def under(launch: Launch) -> Usage:
        shared = launch.dynamic_shared if is_dynamic else launch.dynamic_shared or 0
        return usage._replace(dynamic_shared_bytes=shared).with_occupancy(_threads(launch, bounds))

    known = [each for each in launches if each != Launch()] or [Launch()]
    return min(map(under, known), key=lambda each: each.occupancy.warps if each.occupancy else 0)


def _threads(launch: Launch, bounds: Bounds) -> int | None:
    """The launch's threads, as far as the kernel's own bounds allow them."""
    required, most = bounds.get("required_threads"), bounds.get("max_threads")
    shapes = [required] if required else [launch.block, most]
    return min((math.prod(each) for each in shapes if isinstance(each, Sequence)), default=None)
