"""Completion. The reference's page for an item comes only when the editor shows it."""

from lsprotocol import types

from ptxbuild.core.editing.answers import Role
from ptxbuild.core.editing.readings import explain_completion
from ptxbuild.lsp import convert
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.feature import document_feature, feature
from ptxbuild.lsp.markup import COMPLETION, documentation
from ptxbuild.lsp.server import Server

_OPTIONS = types.CompletionOptions(trigger_characters=list('%@#!."'), resolve_provider=True)
_EXPLAINED = (Role.INTRINSIC, Role.KEYWORD, Role.ANNOTATION)


@document_feature(types.TEXT_DOCUMENT_COMPLETION, _OPTIONS)
async def completions(
    _server: Server, document: Document, params: types.CompletionParams
) -> types.CompletionList:
    _, text, reading = document.snapshot
    products = await document.briefly(Analysis.targets)
    if (found := reading.completions(text.offset(params.position), products)) is None:
        return types.CompletionList(is_incomplete=False, items=[])
    replaced, language = text.range(found.replaced), document.language and document.language.name
    typed = text.source[slice(*found.replaced)]
    items = [
        types.CompletionItem(
            label=item.text,
            kind=convert.KINDS[item.role].completion,
            detail=item.detail or None,
            sort_text=f"{rank:03}",
            filter_text=typed if found.is_ranked else None,
            text_edit=types.TextEdit(replaced, item.text),
            additional_text_edits=item.declaration and [text.edit(item.declaration)],
            data=language if item.role in _EXPLAINED else None,
        )
        for rank, item in enumerate(found.items)
    ]
    # The editor must ask again after each key, since a word that is complete gets no offers.
    return types.CompletionList(is_incomplete=True, items=items)


@feature(types.COMPLETION_ITEM_RESOLVE)
async def resolve(server: Server, item: types.CompletionItem) -> types.CompletionItem:
    if item.data and (page := explain_completion(item.label, item.data)):
        item.documentation = documentation(server, COMPLETION, page)
    return item
