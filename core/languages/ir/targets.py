"""Decides which GPUs a module is built for, from all the places that have a say."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ptxbuild.core.base.diagnostics import WHOLE_FILE, Diagnostic, NotForGpuError, SourceError
from ptxbuild.core.base.edits import Span
from ptxbuild.core.config.directives import Directives, chosen_archs
from ptxbuild.core.config.options import (
    InvalidOptionError,
    Options,
    parse_arch,
    require_ptx_version,
)
from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.ir.entity import Kind
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.languages.ir.run_lines import read_run_line
from ptxbuild.core.targets import amdgpu, nvptx
from ptxbuild.core.targets.target import Target, Vendor, vendor_of_arch, vendor_of_triple

_TRIPLE_OF_MARCH = {"nvptx": "nvptx-nvidia-cuda", "nvptx64": nvptx.DEFAULT_TRIPLE}
_MARKS = {
    Vendor.AMD: re.compile(r"amdgpu_(?:kernel|[a-z]s)\b|llvm\.amdgcn\."),
    Vendor.NVIDIA: re.compile(r"ptx_(?:kernel|device)\b|nvvm\.|llvm\.(?:ptx|cuda)\."),
}
_SHADER = re.compile(rf"\b(?:{'|'.join(amdgpu.SHADER_CONVENTIONS)})\b")


class _SelfDescription(NamedTuple):
    triple: str | None
    arch: str | None
    features: str
    opt_level: int | None


def resolve_targets(
    outline: Outline, directives: Directives, settings: FileSettings
) -> tuple[list[Target], int]:
    """The targets, with a PTX version only if the user set one, and the module's own one or 0."""
    places = (settings.command_line, directives.options, settings.options)
    chosen = places[0].over(places[1]).over(places[2])
    own = _describe(outline)
    # A triple set for one vendor's files says nothing about the other's.
    applies = chosen.triple and not _crosses_vendors(chosen.triple, own.triple)
    triple = chosen.triple if applies else own.triple
    vendor = _vendor(triple, outline, directives, places, own)
    if not triple or not vendor_of_triple(triple):
        triple = _default_triple(vendor, outline)
    archs = chosen_archs(vendor, settings, directives) or _own_archs(vendor, own, outline)
    opt_level = next(level for level in (chosen.opt_level, own.opt_level, 2) if level is not None)
    base = Target(triple, "", 0, opt_level, bool(chosen.optimize_ir))

    if vendor is Vendor.AMD:
        features = {arch: own.features if arch == _known(own.arch) else "" for arch in archs}
        return [base._replace(arch=arch, amd_features=features[arch]) for arch in archs], 0

    try:
        for arch in archs if chosen.ptx_version else ():
            require_ptx_version(arch, chosen.ptx_version or 0)
    except InvalidOptionError as error:
        raise _invalid(str(error), directives.options_span) from None
    layout = outline.target_string(Kind.DATA_LAYOUT) or ""
    base = base._replace(
        ptx_version=chosen.ptx_version or 0,
        short_pointers=base.triple.startswith("nvptx64") and "-p3:32" in layout,
    )
    asked = max(map(int, re.findall(r"(?<![-\w])\+?ptx(\d{2,3})\b", own.features)), default=0)
    own_version = max((known for known in nvptx.PTX_VERSIONS if known <= asked), default=0)
    return [base._replace(arch=arch) for arch in archs], own_version


def _triple_span(outline: Outline) -> Span:
    stated = outline.all(Kind.TRIPLE)
    in_module = outline.span(stated[-1]) if stated else WHOLE_FILE
    return read_run_line(outline).triple_span or in_module


def _describe(outline: Outline) -> _SelfDescription:
    heads = "\n".join(entity.head for entity in outline.all(Kind.ATTRIBUTES, Kind.DEFINITION))
    cpus = re.findall(r'"target-cpu"\s*=\s*"([^"]+)"', heads)
    features = ",".join(re.findall(r'"target-features"\s*=\s*"([^"]*ptx[^"]*)"', heads))
    run = read_run_line(outline)
    of_march = _TRIPLE_OF_MARCH.get(run.march, run.march)
    if of_march == "amdgcn":
        of_march = _default_triple(Vendor.AMD, outline)
    # Functions inlined from a library may name an older GPU than the kernels do.
    cpu = max(cpus, key=_age, default=None) or run.cpu
    # As in llc, `-mtriple` wins over the module's.
    written = run.triple or outline.target_string(Kind.TRIPLE) or of_march
    triple, triple_cpu = amdgpu.split_triple(written)
    arch = cpu or triple_cpu
    return _SelfDescription(
        triple or None,
        None if arch in ("generic", "generic-hsa") else arch,
        features or run.features,
        run.opt_level,
    )


def _age(cpu: str) -> tuple[int, str]:
    return (nvptx.generation(cpu), cpu) if cpu in nvptx.ARCHITECTURES else (0, "")


def _crosses_vendors(triple: str, own_triple: str | None) -> bool:
    return vendor_of_triple(own_triple or "") not in (None, vendor_of_triple(triple))


def _vendor(
    triple: str | None,
    outline: Outline,
    directives: Directives,
    places: Iterable[Options],
    own: _SelfDescription,
) -> Vendor:
    if triple and (vendor := vendor_of_triple(triple)):
        return vendor
    code = re.sub(r";[^\n]*", "", outline.text)
    marked = next((vendor for vendor, mark in _MARKS.items() if mark.search(code)), None)
    if triple and not triple.startswith("unknown"):
        example = amdgpu.KERNEL_TRIPLE if marked is Vendor.AMD else nvptx.DEFAULT_TRIPLE
        message = f"`{triple}` is not the triple of an NVIDIA or AMD GPU; use `{example}`"
        if marked or directives.options_span:
            raise _invalid(message, _triple_span(outline))
        raise NotForGpuError(Diagnostic("invalid-target", message, _triple_span(outline)))
    if marked:
        return marked
    lists = [*(place.arch for place in places), [arch] if (arch := _known(own.arch)) else None]
    vendors = set(map(vendor_of_arch, next(filter(None, lists), ())))
    return Vendor.AMD if vendors == {Vendor.AMD} else Vendor.NVIDIA


def _own_archs(vendor: Vendor, own: _SelfDescription, outline: Outline) -> list[str]:
    """The architecture that the module names for itself, or else the default."""
    if own.arch:
        try:
            arch = parse_arch(own.arch)
        except InvalidOptionError as error:
            if own.arch.startswith(("sm_", "gfx")):
                start = outline.text.find(own.arch)
                raise _invalid(str(error), Span(start, start + len(own.arch))) from None
        else:
            if vendor_of_arch(arch) is vendor:
                return [arch]
    if vendor is Vendor.NVIDIA:
        return [nvptx.DEFAULT_ARCH]
    message = (
        "AMDGPU has no default architecture; pass --arch, set `arch` in the settings,"
        " or add a comment such as `; ptxbuild: arch=gfx90a`"
    )
    raise _invalid(message, _triple_span(outline))


def _known(cpu: str | None) -> str | None:
    arch = amdgpu.CHIP_NAMES.get(cpu or "", cpu)
    return arch if arch in amdgpu.ARCHITECTURES or arch in nvptx.ARCHITECTURES else None


def _default_triple(vendor: Vendor, outline: Outline) -> str:
    if vendor is Vendor.NVIDIA:
        return nvptx.DEFAULT_TRIPLE
    is_shader = any(_SHADER.search(function.head) for function in outline.definitions)
    return amdgpu.SHADER_TRIPLE if is_shader else amdgpu.KERNEL_TRIPLE


def _invalid(message: str, span: Span | None) -> SourceError:
    return SourceError(Diagnostic("invalid-target", message, span or WHOLE_FILE))
