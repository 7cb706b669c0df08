"""Code actions: a diagnostic's fixes, ignoring it on its line, and all safe fixes at once."""

from collections.abc import Iterable, Iterator

from lsprotocol import types

from ptxbuild.core.base.diagnostics import Diagnostic, Fix
from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.editing.fixes import ArchFix, fixes_for
from ptxbuild.core.editing.ignoring import ignoring
from ptxbuild.core.registry import Language
from ptxbuild.core.rules.fixing import safe_edits
from ptxbuild.lsp import convert
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.documents import Document, Snapshot
from ptxbuild.lsp.feature import document_feature
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.transport import Refusal

APPLY_FIX = "ptxbuild.applyFix"
_DROP_ARCH = types.Command(
    "Let each file choose its architecture", command="ptxbuild.dropArchitecture"
)
_QUICK_FIX = types.CodeActionKind.QuickFix.value
_FIX_ALL = f"{types.CodeActionKind.SourceFixAll.value}.{convert.SOURCE}"


@document_feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([_QUICK_FIX, _FIX_ALL]))
async def code_actions(
    server: Server, document: Document, params: types.CodeActionParams
) -> list[types.CodeAction] | list[types.Command]:
    snapshot, number, language = document.snapshot, document.version_number, document.language
    shown = {each.code for each in params.context.diagnostics if each.source == convert.SOURCE}

    async def diagnose(analysis: Analysis) -> list[Diagnostic]:
        if document.snapshot is not snapshot:
            return []  # The range means nothing in the new text.
        found = await analysis.findings.known()
        is_behind = shown - {each.rule for each in found}  # As after a change of the settings.
        return await analysis.findings.first() if is_behind else found

    found = await document.latest(diagnose)
    if not found or language is None:
        return []
    own = [each for each in found if not each.path]
    # A kind covers those below it.
    wanted = tuple(f"{getattr(kind, 'value', kind)}." for kind in params.context.only or ())
    span, has_editors_arch = (
        snapshot.text.span(params.range),
        bool(server.preferences.command_line.arch),
    )
    actions = _actions(snapshot, own, span, language, has_editors_arch)
    offers = [each for each in actions if not wanted or f"{each.kind}.".startswith(wanted)]
    if server.supports("text_document.code_action.code_action_literal_support"):
        return offers
    return [
        types.Command(each.title, command=APPLY_FIX, arguments=[snapshot.uri, number, each.edit])
        for each in offers
    ]


async def apply_fix(server: Server, document: Document, arguments: list[object]) -> Refusal | None:
    """Has an action's edit made, for a client that takes actions only as commands."""
    match arguments:
        case [document.version_number, edit]:
            params = server.protocol.from_json({"edit": edit}, types.ApplyWorkspaceEditParams)
            server.workspace_apply_edit(params)
            return None
    return Refusal("The text has changed since this fix was offered.")


def _actions(
    snapshot: Snapshot,
    found: list[Diagnostic],
    span: Span,
    language: Language,
    has_editors_arch: bool,
) -> Iterator[types.CodeAction]:
    text = snapshot.text

    def action(title: str, kind: str, edits: Iterable[Edit]) -> types.CodeAction:
        return types.CodeAction(
            title, kind, edit=convert.workspace_edit([(snapshot.uri, text, edits)])
        )

    offered: set[Fix] = set()  # Several architectures may have the same fault.
    # The cursor may be anywhere on the line.
    first, last = (text.lines.position(edge)[0] for edge in span)
    start, end = text.lines.starts[first], text.lines.offset(last, len(text.source))
    for each in (each for each in found if each.span.start <= end and start <= each.span.end):
        fixes = fixes_for(snapshot.reading, each, language)
        offers = list(fixes)
        if comment := ignoring(text.source, each, language.comment):
            offers.append(Fix(f"Ignore `{each.rule}` on this line", (comment,)))
        for fix in (fix for fix in offers if fix not in offered):
            offered.add(fix)
            offer = action(fix.title, _QUICK_FIX, fix.edits)
            offer.diagnostics = [convert.diagnostic(text, each, None)]
            offer.is_preferred = fix in fixes[:1] or None
            if has_editors_arch and isinstance(fix, ArchFix):
                offer.command = _DROP_ARCH
            yield offer
    if edits := tuple(safe_edits(found)):
        yield action("Apply all of ptxbuild's safe fixes", _FIX_ALL, edits)
