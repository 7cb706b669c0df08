"""Diagnostics, pushed or pulled: the quick ones first, then those of the back end and ptxas."""

from collections.abc import Awaitable
from weakref import WeakKeyDictionary

from lsprotocol import types

from ptxbuild.core.base.diagnostics import Diagnostic, Related
from ptxbuild.core.runtime.pool import PoolClosedError
from ptxbuild.core.runtime.tickets import OutdatedError
from ptxbuild.lsp import convert
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.features import lenses, preview
from ptxbuild.lsp.features.closed_files import closed_files
from ptxbuild.lsp.files import Files
from ptxbuild.lsp.jobs import Lane
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.surroundings import Inclusion

_PAUSE_SECONDS = 0.3  # The next keystroke would waste the slow checks of a large text.

_last_pulled: WeakKeyDictionary[Document, list[Diagnostic]] = WeakKeyDictionary()


async def report(server: Server, document: Document, analysis: Analysis) -> None:
    """Takes one version through all its checks. Raises OutdatedError once there is a newer one."""
    first = await _or_failure(server, _early(document, analysis))
    if not server.is_pulled:
        _publish(server, document, _converted(server, document, analysis, first))
    if analysis.findings.drafted is not None:
        lenses.refresh_if_lacking(server, document, analysis)
    elif analysis.findings.checked is None:
        await analysis.jobs.pause(_PAUSE_SECONDS)
    await _report_checks(server, document, analysis, first)


async def report_again(server: Server, document: Document, analysis: Analysis) -> None:
    """Reports after an edit of another file. What is shown stays until the checks are done."""
    await analysis.jobs.pause(_PAUSE_SECONDS)
    server.refresh_code()
    await _report_checks(server, document, analysis, None)


async def _report_checks(
    server: Server, document: Document, analysis: Analysis, shown: list[Diagnostic] | None
) -> None:
    def show(found: list[Diagnostic]) -> None:
        if not server.is_pulled:
            if found != shown:
                _publish(server, document, _converted(server, document, analysis, found))
        elif found != _last_pulled.get(document, found):
            server.ask_to_refresh("diagnostics", types.WORKSPACE_DIAGNOSTIC_REFRESH)

    show(first := await _or_failure(server, analysis.findings.first()))
    shown = first
    if analysis.surroundings.inclusion is Inclusion.REQUIRED:  # Its includer may have come or gone.
        closed_files(server).show()
    lenses.refresh_if_lacking(server, document, analysis)
    if analysis.artifact:
        preview.remember_good(document, analysis, None)
    if analysis.has_changed_target:
        server.refresh_code()
    if analysis.findings.checked is not None:
        final = await _or_failure(server, analysis.findings.full())
        if final != first:
            show(final)
    # For hover, which does not wait for the code of a large text.
    await analysis.code(analysis.text.whole, Lane.BACKGROUND)
    if analysis.has_shown_part:
        server.refresh_code()


def withdraw(server: Server, document: Document) -> None:
    if not server.is_pulled:
        _publish(server, document, [])


async def pulled(server: Server, document: Document) -> list[types.Diagnostic]:
    """The answer for a client that asks."""

    async def diagnose(analysis: Analysis) -> list[types.Diagnostic]:
        # A client that cannot be told to ask again must get everything at once.
        can_refresh = server.supports("workspace.diagnostics.refresh_support")
        is_followed = can_refresh and document.uri in server.documents
        checks = _early(document, analysis) if is_followed else analysis.findings.full()
        found = _last_pulled[document] = await _or_failure(server, checks)
        return _converted(server, document, analysis, found)

    return await document.latest(diagnose) or []


async def _early(document: Document, analysis: Analysis) -> list[Diagnostic]:
    """The first diagnostics to show. A short text waits for ptxas's, lest they flicker."""
    await analysis.findings.quick()
    if await analysis.findings.draft() is None:
        await document.briefly(lambda each: each.findings.full())
        if analysis.language.has_headers:  # No quick check, so an early list would only be empty.
            await analysis.findings.first()
    return await analysis.findings.known()


async def _or_failure(server: Server, checks: Awaitable[list[Diagnostic]]) -> list[Diagnostic]:
    """The diagnostics, or one for a bug of ours. Silence would pass for a text without faults."""
    try:
        return await checks
    except (OutdatedError, PoolClosedError):
        raise
    except Exception:
        server.report_bug()
        return [Diagnostic("internal-error", "ptxbuild could not check this text; see its log")]


def _converted(
    server: Server, document: Document, analysis: Analysis, found: list[Diagnostic]
) -> list[types.Diagnostic]:
    def location(place: Diagnostic | Related) -> types.Location | None:
        if not place.path:
            return types.Location(document.uri, analysis.text.range(place.span))
        file = Files(server).read(place.path)
        return file and types.Location(file.uri, file.text.range(place.span))

    def converted(each: Diagnostic) -> types.Diagnostic:
        related = [(where, other.message) for other in each.related if (where := location(other))]
        elsewhere = location(each) if each.path else None
        include_line = analysis.findings.include_lines.get(each.path)
        return convert.diagnostic(analysis.text, each, elsewhere, include_line, related)

    return list(map(converted, found))


def _publish(server: Server, document: Document, items: list[types.Diagnostic]) -> None:
    items = items or closed_files(server).standing_in_for(document)
    params = types.PublishDiagnosticsParams(document.uri, items, document.version_number)
    server.text_document_publish_diagnostics(params)
