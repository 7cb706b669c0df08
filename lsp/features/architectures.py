"""The architectures that a document is built for, and those that a user can switch it to."""

from contextlib import suppress

from ptxbuild.core.artifacts.views.view import ViewError
from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.registry import CUDA
from ptxbuild.core.targets import amdgpu, nvptx
from ptxbuild.core.targets.products import products_of
from ptxbuild.core.targets.target import Vendor
from ptxbuild.core.workspace import find_ptxas
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.jobs import Lane
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.transport import Json

_ARCHITECTURES = {Vendor.NVIDIA: nvptx.ARCHITECTURES, Vendor.AMD: amdgpu.ARCHITECTURES}
_TYPICAL = {Vendor.NVIDIA: nvptx.DEFAULT_ARCH, Vendor.AMD: "gfx90a"}


async def listed(server: Server, document: Document, _arguments: list[object]) -> object:
    return await document.latest(lambda analysis: _answer(server, document, analysis))


async def _answer(server: Server, document: Document, analysis: Analysis) -> Json:
    targets = configured = await analysis.targets()
    if server.preferences.command_line.arch:
        own = server.environment_of(document.path, with_editors_arch=False)
        configured = await document.analyse_other_text(
            analysis.text, analysis.language, own, analysis.surroundings
        ).targets()
    available = [arch for each in await _vendors(analysis) for arch in _ARCHITECTURES[each]]
    # nvcc takes what the ptxas of its toolkit does.
    if analysis.language is CUDA and (ptxas := await server.engine.in_thread(find_ptxas)):
        available = [arch for arch in available if arch in ptxas.archs]
    gpus = {arch: names for arch in available if (names := products_of(arch))}
    return Json(
        {
            "current": targets[0].arch if targets else None,
            "configured": [target.arch for target in configured],
            "available": sorted(available, key=lambda arch: arch not in gpus),
            "gpus": gpus,
        }
    )


async def _vendors(analysis: Analysis) -> list[Vendor]:
    """Those that the text is built for, or would be if it were given an architecture."""
    if targets := await analysis.targets():
        return list(dict.fromkeys(target.vendor for target in targets))
    found = []
    for vendor in analysis.language.vendors:
        with suppress(SourceError, ViewError):
            arch = _TYPICAL[vendor]
            found.append(await analysis.derive(Lane.READ, Vendor, arch, lambda _, t: t.vendor))
    return found
