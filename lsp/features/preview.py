"""`ptxbuild/preview`, which serves the side view."""

from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from ptxbuild.core.artifacts.artifact import Preview
from ptxbuild.core.artifacts.views.pages import Page
from ptxbuild.core.artifacts.views.view import Graph, View, ViewError
from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.base.line_changes import LineChanges
from ptxbuild.core.config.options import InvalidOptionError, parse_arch
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.feature import feature
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.text import Text
from ptxbuild.lsp.transport import Json
from ptxbuild.lsp.views import FORMS, Baseline, Code, Subject, Views, explanation


class _Request(NamedTuple):
    subject: Subject
    line: int | None
    keeps_others: bool


class _Shown(NamedTuple):
    """Code that a client was given, and the version of the text that it is for."""

    code: Page | Preview
    text: Text
    is_partial: bool = False


class _Memory:
    """What a document's side views fall back on."""

    def __init__(self) -> None:
        # The last version without errors, by the architecture asked for. The newest comes last.
        self.good: dict[str | None, Analysis] = {}
        self.wholes: dict[Subject, _Shown] = {}
        self.parts: dict[Subject, _Shown] = {}  # Only until the next whole.


_memories: WeakKeyDictionary[Document, _Memory] = WeakKeyDictionary()


@feature("ptxbuild/preview")
async def preview(server: Server, params: Any) -> Json:
    uri = _word(getattr(params, "textDocument", None), "uri")
    document, arch = server.documents.get(uri or ""), _word(params, "arch") or ""
    shown, reason = None, None
    try:
        request = _read_request(params)
    except (InvalidOptionError, ViewError) as error:
        reason = str(error)
    else:
        if document and document.analysis:
            found = await document.latest(lambda each: _show(server, document, each, request))
            shown, reason = found or (None, None)
            own = document.analysis.products.target if document.analysis else None
            arch = arch or (own.arch if own else "")
    if shown is None and reason is None:
        reason = "this file is not open as GPU code; it may have been closed or renamed"

    def answer() -> Json:
        fields = {"text": "", "arch": arch, "lines": [], "stale": reason is not None}
        if _word(params, "view"):
            fields |= {"functions": [], "reason": reason}
        if shown:
            fields |= _fields(shown.code) | ({"partial": True} if shown.is_partial else {})
        return Json(fields)

    return await server.engine.in_thread(answer)


def remember_good(document: Document, analysis: Analysis, arch: str | None) -> None:
    """Keeps a version without errors. Its own analysis ends with the next edit, so this is new."""
    good = _memories.setdefault(document, _Memory()).good
    good.pop(arch, None)
    good[arch] = document.analyse_other_text(
        analysis.text, analysis.language, analysis.environment, analysis.surroundings
    )


def _word(params: Any, name: str) -> str | None:
    return str(getattr(params, name, None) or "") or None


def _arch(params: Any) -> str | None:
    return parse_arch(asked) if (asked := _word(params, "arch")) else None


def _read_request(params: Any) -> _Request:
    """Raises InvalidOptionError or ViewError."""
    form, before = _word(params, "view"), getattr(params, "before", None)
    if form and form not in FORMS:
        raise ViewError(f"`{form}` is not one of the views: {', '.join(FORMS)}")
    baseline = None if before is None else Baseline(_arch(before), _word(before, "revision"))
    subject = Subject(form, _arch(params), baseline, _word(params, "side") == "before")
    line = given if type(given := getattr(params, "line", None)) is int else None
    return _Request(subject, line, getattr(params, "keepOthers", None) is True)


async def _show(
    server: Server, document: Document, analysis: Analysis, request: _Request
) -> tuple[_Shown | None, str | None]:
    """The code, and if it is not that of the text as it stands, the reason."""
    memory, subject = _memories.setdefault(document, _Memory()), request.subject
    views = Views(server, document, analysis)
    try:
        if request.line is not None and (part := await views.part(subject, request.line)):
            earlier = memory.parts.get(subject) or memory.wholes.get(subject)
            code = await _as_sent(views, part, earlier if request.keeps_others else None)
            memory.parts[subject] = shown = _Shown(code, analysis.text, is_partial=True)
            return shown, None
        memory.wholes[subject] = shown = await _whole(views, subject)
    except SourceError as error:
        reason = explanation(error, analysis.text, subject.arch)
    except ViewError as error:
        reason = str(error)
    else:
        memory.parts.pop(subject, None)
        remember_good(document, analysis, subject.arch)
        return shown, None
    return await _stale(server, document, request), reason


async def _whole(views: Views, subject: Subject) -> _Shown:
    return _Shown(await _as_sent(views, await views.whole(subject), None), views.analysis.text)


async def _as_sent(views: Views, code: Code, around: _Shown | None) -> Page | Preview:
    """The code, and with it the other functions of what was shown before."""

    def page_of(view: View) -> Page:
        page = Page.of(view)
        if around and isinstance(around.code, Page) and around.code.arch == page.arch:
            return page.amid(around.code, LineChanges(around.text.lines, lines).moves)
        return page

    lines, engine = views.analysis.text.lines, views.server.engine
    return await engine.in_thread(partial(page_of, code)) if isinstance(code, View) else code


async def _stale(server: Server, document: Document, request: _Request) -> _Shown | None:
    memory, subject = _memories[document], request.subject
    if request.line is not None and subject in memory.parts:
        return memory.parts[subject]
    shown = memory.wholes.get(subject)
    for known_arch, earlier in list(reversed(memory.good.items())):
        if shown and shown.text is earlier.text:
            break
        if known_arch in (subject.arch, None):
            with suppress(SourceError, ViewError):  # A header on disk may have broken it since.
                return await _whole(Views(server, document, earlier), subject)
    return shown


def _fields(code: Page | Preview) -> dict[str, Any]:
    if isinstance(code, Preview):
        text, target, _ = code.artifact
        lines = code.lines[: -1 if text.endswith("\n") else None]
        return {"text": text, "arch": target.arch, "lines": lines}
    functions, lines = [], []
    for symbol, _, own in code.passages:
        start = len(lines)
        lines += own
        functions += [{"symbol": symbol, "start": start, "end": len(lines)}] if symbol else []
    text = "".join(each.text for each in code.passages)
    graphs = {"graphs": list(map(_graph_fields, code.graphs))} if code.graphs else {}
    return {"text": text, "arch": code.arch, "lines": lines, "functions": functions} | graphs


def _graph_fields(graph: Graph) -> dict[str, object]:
    nodes = [
        {
            "name": node.name,
            "code": [line.text for line in node.lines],
            "lines": [line.source for line in node.lines],
            "loopDepth": node.loop_depth,
            "isLoopHeader": node.is_loop_header,
        }
        for node in graph.nodes
    ]
    edges = [
        {"start": e.start, "end": e.end, "condition": e.condition, "leadsBack": e.leads_back}
        for e in graph.edges
    ]
    return {"symbol": graph.function, "title": graph.title, "nodes": nodes, "edges": edges}
