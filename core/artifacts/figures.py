"""Adds to an assembler's figures what follows from the code and its launches."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

from ptxbuild.core.amdgcn.metadata import kernel_metadata
from ptxbuild.core.artifacts.artifact import Artifact
from ptxbuild.core.artifacts.formats import AMDGCN
from ptxbuild.core.artifacts.launching import Launches
from ptxbuild.core.artifacts.signatures import Bounds, launch_bounds
from ptxbuild.core.ptx.functions import functions
from ptxbuild.core.ptx.symbols import reached_from, symbols_of
from ptxbuild.core.ptx.tokens import COMMENT_OR_STRING, NAME
from ptxbuild.core.targets.launch import Launch
from ptxbuild.core.targets.target import Vendor
from ptxbuild.core.targets.usage import Usage

_DYNAMIC_SHARED = re.compile(rf"\.extern\s++\.shared\b[^;\[]*?\s({NAME})\s*+\[\s*+0?\s*+\]")
_WITHOUT_SEMICOLON = re.compile(rf"{COMMENT_OR_STRING.pattern}|\.loc\s.*")
_INSTRUCTION = re.compile(r"(?:\A|;)(?>(?:[\s{}]++|[\w$%]++:(?!:))*)[@a-z]")


def completed(kernels: Sequence[Usage], artifact: Artifact, launches: Launches) -> list[Usage]:
    """The figures with each kernel's instructions, and its occupancy under its launches."""
    if not kernels:
        return []
    counts = instruction_counts(artifact)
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


def instruction_counts(artifact: Artifact) -> dict[str, int]:
    """How many instructions each function has, without those of what it calls."""
    text = artifact.text
    if artifact.target.vendor is Vendor.AMD:
        bodies = ((name, text[start:end]) for name, (start, end) in AMDGCN.bodies(text))
        return {name: _amd_instruction_count(body) for name, body in bodies}
    return {
        name: len(_INSTRUCTION.findall(_WITHOUT_SEMICOLON.sub(" ", text[start:end])))
        for name, _, _, (_, end), start in functions(text)
        if start is not None
    }


@lru_cache(maxsize=512)  # An edit leaves most functions as they were.
def _amd_instruction_count(body: str) -> int:
    return sum(map(AMDGCN.is_code, body.split("\n")))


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
