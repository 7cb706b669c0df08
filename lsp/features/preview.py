"""`ptxbuild/preview`, which serves the side view, and the architectures that it can show."""

from typing import Any
from weakref import WeakKeyDictionary

from ptxbuild.core.artifacts.artifact import Preview
from ptxbuild.core.config.options import InvalidOptionError, parse_arch
from ptxbuild.core.targets import amdgpu, nvptx
from ptxbuild.core.targets.target import Vendor
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.feature import feature
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.transport import Json

# The last version without errors, by the architecture asked for. The newest comes last.
_last_good: WeakKeyDictionary[Document, dict[str | None, Analysis]] = WeakKeyDictionary()
# The last answer to a request with a line, if it held only a part and none was whole since.
_last_part: WeakKeyDictionary[Document, dict[str | None, Preview]] = WeakKeyDictionary()


@feature("ptxbuild/preview")
async def preview(server: Server, params: Any) -> Json:
    uri = getattr(getattr(params, "textDocument", None), "uri", None)
    asked = str(getattr(params, "arch", None) or "")
    line = given if type(given := getattr(params, "line", None)) is int else None
    document = server.documents.get(uri) if isinstance(uri, str) else None
    try:
        arch = parse_arch(asked) if asked else None
    except InvalidOptionError:
        document = None

    if document is None or document.analysis is None:
        return _answer(None, asked, is_stale=True)
    if answer := await document.latest(lambda analysis: _current(document, analysis, arch, line)):
        return answer
    if line is not None and (part := _last_part.get(document, {}).get(arch)):
        return _answer(part, asked, is_stale=True, is_partial=True)
    own = document.analysis.products.target if document.analysis else None
    return _answer(await _stale(document, arch), asked or (own.arch if own else ""), is_stale=True)


def _answer(found: Preview | None, arch: str, is_stale: bool, is_partial: bool = False) -> Json:
    text, arch = (found.artifact.text, found.artifact.target.arch) if found else ("", arch)
    lines = found.lines[: -1 if text.endswith("\n") else None] if found else []
    fields = {"text": text, "arch": arch, "lines": lines, "stale": is_stale}
    return Json(fields | {"partial": True} if is_partial else fields)


async def architectures(server: Server, document: Document, _arguments: list[object]) -> object:
    return await document.latest(lambda analysis: _architectures(server, document, analysis))


def remember_good(document: Document, analysis: Analysis, arch: str | None) -> None:
    """Keeps a version without errors. Its own analysis ends with the next edit, so this is new."""
    good = _last_good.setdefault(document, {})
    good.pop(arch, None)
    good[arch] = document.analyse_other_text(
        analysis.text, analysis.language, analysis.environment, analysis.surroundings
    )


async def _current(
    document: Document, analysis: Analysis, arch: str | None, line: int | None
) -> Json | None:
    if line is not None and (part := await analysis.part_preview(arch, line)):
        _last_part.setdefault(document, {})[arch] = part
        return _answer(part, "", is_stale=False, is_partial=True)
    if (whole := await analysis.preview(arch)) is None:
        return None
    remember_good(document, analysis, arch)
    _last_part.get(document, {}).pop(arch, None)
    return _answer(whole, "", is_stale=False)


async def _stale(document: Document, arch: str | None) -> Preview | None:
    """The preview of the last version without errors. The cache still has its code."""
    for known_arch, earlier in list(reversed(_last_good.get(document, {}).items())):
        if known_arch in (arch, None) and (found := await earlier.preview(arch)):
            return found
    return None


async def _architectures(server: Server, document: Document, analysis: Analysis) -> Json:
    targets = configured = await analysis.targets()
    if server.preferences.command_line.arch:
        own = server.environment_of(document.path, with_editors_arch=False)
        configured = await document.analyse_other_text(
            analysis.text, analysis.language, own, analysis.surroundings
        ).targets()
    vendors = {target.vendor for target in targets} or set(Vendor)
    available = {Vendor.NVIDIA: nvptx.ARCHITECTURES, Vendor.AMD: amdgpu.ARCHITECTURES}
    return Json(
        {
            "current": targets[0].arch if targets else None,
            "configured": [target.arch for target in configured],
            "available": [arch for each in Vendor if each in vendors for arch in available[each]],
        }
    )
