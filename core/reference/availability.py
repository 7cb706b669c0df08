"""Says in plain words which GPU or PTX version something needs."""

from collections.abc import Sequence

from ptxbuild.core.reference.intrinsics import Intrinsic
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import Target, Vendor

_VENDOR_OF_FAMILY = {"nvvm": Vendor.NVIDIA, "amdgcn": Vendor.AMD}


def unavailability(intrinsic: Intrinsic, target: Target) -> str | None:
    """Why the target cannot have the intrinsic, as far as the table knows."""
    subject = f"`{intrinsic.name}`"
    vendor = _VENDOR_OF_FAMILY.get(intrinsic.name.split(".")[1])
    if vendor not in (None, target.vendor):
        return f"{subject} exists only on {vendor} GPUs; this file is built for {target.arch}"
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
            f"{subject} was withdrawn from {target.arch} after PTX {nvptx.format_version(highest)};"
            f" this file is built with PTX {nvptx.format_version(target.ptx_version)}"
        )
    return None


def needs_other_ptx(subject: str, version: int, target: Target) -> str:
    return (
        f"{subject} needs PTX {nvptx.format_version(version)} or newer; this file is built with"
        f" PTX {nvptx.format_version(target.ptx_version)}, so raise or remove `ptx-version`"
    )


def needs_other_arch(subject: str, archs: Sequence[str], target: Target) -> str:
    if not archs:
        return f"{subject} works on no architecture that LLVM 22 knows"
    return f"{subject} needs {describe_archs(archs)}; this file is built for {target.arch}"


def compiles_for_other_arch(subject: str, examples: Sequence[str], target: Target) -> str:
    """For when only some architectures were tried."""
    return (
        f"{subject} does not compile for {target.arch}, but does for other GPUs,"
        f" such as {describe_archs(examples)}"
    )


def describe_archs(archs: Sequence[str]) -> str:
    known = list(nvptx.ARCHITECTURES)
    if archs[0] in known and list(archs) == known[known.index(archs[0]) :]:
        return f"{archs[0]} or newer"
    first = known.index(archs[0]) if archs[0] in known else 0
    if len(archs) > 3 and list(archs) == known[first : first + len(archs)]:
        return f"{archs[0]} to {archs[-1]}"
    return " or ".join(filter(None, [", ".join(archs[:-1]), archs[-1]]))
