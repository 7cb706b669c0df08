"""Says in plain words which GPU or PTX version something needs."""

from collections.abc import Sequence
from itertools import groupby

from ptxbuild.core.reference.intrinsics import Intrinsic
from ptxbuild.core.targets import advice, amdgpu
from ptxbuild.core.targets.nvptx import ARCHITECTURES, format_version
from ptxbuild.core.targets.target import Target, Vendor

_VENDOR_OF_FAMILY = {"nvvm": Vendor.NVIDIA, "amdgcn": Vendor.AMD}


def unavailability(intrinsic: Intrinsic, target: Target) -> str | None:
    """Why the target cannot have the intrinsic, as far as the table knows."""
    subject = f"`{intrinsic.name}`"
    vendor = _VENDOR_OF_FAMILY.get(intrinsic.name.split(".")[1])
    if vendor not in (None, target.vendor):
        return f"{subject} exists only on {vendor} GPUs; this file is built for {target.arch}"
    # Features that were asked for by name can give a GPU what it lacks.
    archs = intrinsic.amd_architectures if vendor is Vendor.AMD and not target.amd_features else ()
    if archs and target.processor not in archs:
        return needs_other_arch(subject, archs, target)
    if vendor is not Vendor.NVIDIA:
        return None
    lowest = intrinsic.ptx_version(target.arch)
    if lowest is None:
        return needs_other_arch(subject, intrinsic.architectures, target)
    if target.ptx_version < lowest:
        return needs_other_ptx(subject, lowest, target)
    highest = intrinsic.highest_ptx_version(target.arch)
    if highest and target.ptx_version > highest:
        return (
            f"{subject} was withdrawn from {target.arch} after PTX {format_version(highest)};"
            f" this file is built with PTX {format_version(target.ptx_version)}"
        )
    return None


def needs_other_ptx(subject: str, version: int, target: Target) -> str:
    needed, present = map(format_version, (version, target.ptx_version))
    return f"{subject} {advice.NEEDS_PTX.format(needed, present)}"


def needs_other_arch(subject: str, archs: Sequence[str], target: Target) -> str:
    if not archs:
        return f"{subject} works on no architecture that LLVM 22 knows"
    needs = advice.NEEDS_ARCH.format(describe_archs(archs))
    return f"{subject} {needs}; this file {advice.BUILT_FOR.format(target.arch)}"


def compiles_for_other_arch(subject: str, examples: Sequence[str], target: Target) -> str:
    """Like `needs_other_arch`, for when only some architectures were tried."""
    return (
        f"{subject} {advice.DOES_NOT_COMPILE_FOR.format(target.arch)}, but does for other GPUs,"
        f" {advice.SUCH_AS_ARCH.format(describe_archs(examples))}"
    )


def describe_needs(intrinsic: Intrinsic) -> str:
    """Where it works, such as "sm_89 or newer; PTX 7.8 or newer; PTX 8.1 on sm_89"."""
    if archs := intrinsic.amd_architectures:
        return "any AMD GPU" if archs == amdgpu.ARCHITECTURES else describe_archs(archs, 3)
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


def _describe_architectures(archs: Sequence[str]) -> str:
    return "any architecture" if len(archs) == len(ARCHITECTURES) else describe_archs(archs, 3)


def describe_archs(archs: Sequence[str], shortest_range: int = 4) -> str:
    """The architectures as "A or newer", as "A to D", or else one by one."""
    if archs[0] in amdgpu.ARCHITECTURES:
        return _describe_amd_archs(archs)
    known = list(ARCHITECTURES)
    from_first = known[known.index(archs[0]) :] if archs[0] in known else []
    if list(archs) == from_first:
        return f"{archs[0]} or newer"
    if len(archs) >= shortest_range and list(archs) == from_first[: len(archs)]:
        return f"{archs[0]} to {archs[-1]}"
    return _one_of(archs)


def _describe_amd_archs(archs: Sequence[str]) -> str:
    """Runs of neighbours. A generic target follows from the processors that it covers."""
    known = [each for each in amdgpu.ARCHITECTURES if "generic" not in each]
    parts = []
    for run in (list(run) for has, run in groupby(known, archs.__contains__) if has):
        if len(run) < 3:
            parts += run
        else:
            parts.append(f"{run[0]} or newer" if run[-1] == known[-1] else f"{run[0]} to {run[-1]}")
    return _one_of(parts or archs)


def _one_of(names: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
