"""Code actions: a diagnostic's fixes, ignoring it on its line, and all safe fixes at once."""

from collections.abc import Iterable, Iterator

from lsprotocol import types

from ptxbuild.core.base.diagnostics import Diagnostic
from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.editing.fixes import fixes_for
from ptxbuild.core.editing.ignoring import ignoring
from ptxbuild.core.registry import Language
from ptxbuild.core.rules.fixing import safe_edits
from ptxbuild.core.runtime.tickets import OutdatedError
from ptxbuild.lsp import convert
from ptxbuild.lsp.documents import Document, Snapshot
from ptxbuild.lsp.feature import document_feature
from ptxbuild.lsp.features import diagnostics
from ptxbuild.lsp.server import Server

_QUICK_FIX = types.CodeActionKind.QuickFix.value
_FIX_ALL = f"{types.CodeActionKind.SourceFixAll.value}.{convert.SOURCE}"


@document_feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([_QUICK_FIX, _FIX_ALL]))
async def code_actions(
    _server: Server, document: Document, params: types.CodeActionParams
) -> list[types.CodeAction]:
    snapshot, analysis = document.snapshot, document.analysis
    if analysis is None:
        return []
    try:
        found = await diagnostics.known(analysis)
    except OutdatedError:
        return []  # The range means nothing in the new text.
    own = [each for each in found if not each.path]
    # A kind covers those below it.
    wanted = tuple(f"{getattr(kind, 'value', kind)}." for kind in params.context.only or ())
    actions = _actions(snapshot, own, snapshot.text.span(params.range), analysis.language)
    return [each for each in actions if not wanted or f"{each.kind}.".startswith(wanted)]


def _actions(
    snapshot: Snapshot, found: list[Diagnostic], span: Span, language: Language
) -> Iterator[types.CodeAction]:
    text = snapshot.text

    def action(title: str, kind: str, edits: Iterable[Edit]) -> types.CodeAction:
        return types.CodeAction(
            title, kind, edit=convert.workspace_edit([(snapshot.uri, text, edits)])
        )

    # The cursor may be anywhere on the line.
    first, last = (text.lines.position(edge)[0] for edge in span)
    start, end = text.lines.starts[first], text.lines.offset(last, len(text.source))
    for each in (each for each in found if each.span.start <= end and start <= each.span.end):
        fixes = fixes_for(snapshot.reading, each, language.comment)
        offers = [(fix.title, fix.edits, number == 0) for number, fix in enumerate(fixes)]
        if comment := ignoring(text.source, each, language.comment):
            offers.append((f"Ignore `{each.rule}` on this line", (comment,), False))
        for title, edits, is_preferred in offers:
            offer = action(title, _QUICK_FIX, edits)
            offer.diagnostics = [convert.diagnostic(text, each, None)]
            offer.is_preferred = is_preferred or None
            yield offer
    if edits := tuple(safe_edits(found)):
        yield action("Apply all of ptxbuild's safe fixes", _FIX_ALL, edits)
