"""Says in words where an NVVM intrinsic works."""

from ptxbuild.core.reference.availability import describe_archs
from ptxbuild.core.reference.intrinsics import Intrinsic
from ptxbuild.core.targets.nvptx import ARCHITECTURES, format_version


def describe_needs(intrinsic: Intrinsic) -> str:
    """Such as "sm_89 or newer; PTX 7.8 or newer; PTX 8.1 on sm_89"."""
    versions = {arch: intrinsic.ptx_version(arch) or 0 for arch in intrinsic.architectures}
    lowest = min(versions.values())
    clauses = [_describe_architectures(intrinsic.architectures)]
    if lowest > min(ARCHITECTURES.values()):
        clauses.append(f"PTX {format_version(lowest)} or newer")
    clauses += (
        f"PTX {format_version(version)} on {arch}"
        for arch, version in versions.items()
        if version > max(lowest, ARCHITECTURES[arch])
    )
    if withdrawn := tuple(filter(intrinsic.highest_ptx_version, versions)):
        highest = format_version(intrinsic.highest_ptx_version(withdrawn[0]) or 0)
        clauses.append(f"nothing after PTX {highest} on {_describe_architectures(withdrawn)}")
    return "; ".join(clauses)


def _describe_architectures(supported: tuple[str, ...]) -> str:
    if len(supported) == len(ARCHITECTURES):
        return "any architecture"
    order = tuple(ARCHITECTURES)
    between = order[order.index(supported[0]) : order.index(supported[-1]) + 1]
    if len(supported) > 2 and supported == between and supported[-1] != order[-1]:
        return f"{supported[0]} to {supported[-1]}"
    return describe_archs(supported)
