"""`ptxbuild/preview`, which serves the side view, and the architectures that it can show."""

from typing import Any
from weakref import WeakKeyDictionary

from lsprotocol import types

from ptxbuild.core.artifacts.artifact import Preview
from ptxbuild.core.config.options import InvalidOptionError, Options, parse_arch
from ptxbuild.core.registry import Language
from ptxbuild.core.targets import amdgpu, nvptx
from ptxbuild.core.targets.target import Vendor
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.environment import Environment
from ptxbuild.lsp.feature import feature
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.text import Text
from ptxbuild.lsp.transport import Json

ARCHITECTURES = "ptxbuild.architectures"

# The last version without errors, by the architecture asked for. The newest comes last.
_good: WeakKeyDictionary[Document, dict[str | None, tuple[Text, Environment]]] = WeakKeyDictionary()
_stale: WeakKeyDictionary[Document, Analysis] = WeakKeyDictionary()  # Of the one being shown.


@feature("ptxbuild/preview")
async def preview(server: Server, params: Any) -> Json:
    uri = getattr(getattr(params, "textDocument", None), "uri", None)
    asked = str(getattr(params, "arch", None) or "")
    document = server.documents.get(uri) if isinstance(uri, str) else None
    try:
        arch = parse_arch(asked) if asked else None
    except InvalidOptionError:
        document = None

    found, is_stale = None, True
    if document and (current := document.analysis):
        found = await document.latest(lambda analysis: _current(document, analysis, arch))
        is_stale = found is None
        found = found or await _last_good(document, current.language, arch)
    if found:
        text, target = found.artifact.text, found.artifact.target
        lines = found.lines[: -1 if text.endswith("\n") else None]
        return Json({"text": text, "arch": target.arch, "lines": lines, "stale": is_stale})
    own = document.analysis.products.target if document and document.analysis else None
    return Json(
        {"text": "", "arch": asked or (own.arch if own else ""), "lines": [], "stale": True}
    )


@feature(types.WORKSPACE_EXECUTE_COMMAND)
async def execute_command(server: Server, params: types.ExecuteCommandParams) -> Json | None:
    uri = next(iter(params.arguments or ()), None)
    document = server.documents.get(uri) if isinstance(uri, str) else None
    if params.command != ARCHITECTURES or document is None:
        return None
    return await document.latest(lambda analysis: _architectures(server, document, analysis))


def remember_good(document: Document, analysis: Analysis, arch: str | None) -> None:
    good = _good.setdefault(document, {})
    good.pop(arch, None)
    good[arch] = analysis.text, analysis.environment


async def _current(document: Document, analysis: Analysis, arch: str | None) -> Preview | None:
    if found := await analysis.preview(arch):
        remember_good(document, analysis, arch)
    return found


async def _last_good(document: Document, language: Language, arch: str | None) -> Preview | None:
    """The preview of the last version without errors. The cache still has its code."""
    for known_arch, (text, environment) in list(reversed(_good.get(document, {}).items())):
        if known_arch in (arch, None):
            earlier = _stale.get(document)
            if (
                earlier is None
                or earlier.text is not text
                or earlier.environment is not environment
            ):
                earlier = _stale[document] = document.analyse_aside(text, language, environment)
            if found := await earlier.preview(arch):
                return found
    return None


async def _architectures(server: Server, document: Document, analysis: Analysis) -> Json:
    targets = configured = await analysis.targets()
    if server.preferences.command_line.arch:
        own = server.environment_of(
            document.path, server.preferences._replace(command_line=Options())
        )
        configured = await document.analyse_aside(analysis.text, analysis.language, own).targets()
    vendors = {target.vendor for target in targets} or set(Vendor)
    available = {Vendor.NVIDIA: nvptx.ARCHITECTURES, Vendor.AMD: amdgpu.ARCHITECTURES}
    return Json(
        {
            "current": targets[0].arch if targets else None,
            "configured": [target.arch for target in configured],
            "available": [arch for each in Vendor if each in vendors for arch in available[each]],
        }
    )
