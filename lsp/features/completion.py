"""Completion. The reference's page for an item comes only when the editor shows it."""

from lsprotocol import types

from ptxbuild.core.editing.answers import Products, Role
from ptxbuild.core.editing.matching import MOST_COMPLETIONS
from ptxbuild.core.reference import lookup, ptx
from ptxbuild.core.registry import PTX
from ptxbuild.lsp import convert
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.feature import document_feature, feature
from ptxbuild.lsp.server import Server

_OPTIONS = types.CompletionOptions(trigger_characters=list('%@#!."'), resolve_provider=True)
_EXPLAINED = (Role.INTRINSIC, Role.KEYWORD, Role.ANNOTATION)


@document_feature(types.TEXT_DOCUMENT_COMPLETION, _OPTIONS)
async def completions(
    _server: Server, document: Document, params: types.CompletionParams
) -> types.CompletionList:
    (_, text, reading), analysis = document.snapshot, document.analysis
    if analysis:
        await document.briefly(analysis.targets)
    products = analysis.products if analysis else Products()
    if (found := reading.completions(text.offset(params.position), products)) is None:
        return types.CompletionList(is_incomplete=False, items=[])
    replaced, language = text.range(found.replaced), document.language and document.language.name
    items = [
        types.CompletionItem(
            label=item.text,
            kind=convert.completion_kind(item.role),
            detail=item.detail or None,
            sort_text=f"{rank:03}",
            text_edit=types.TextEdit(replaced, item.text),
            additional_text_edits=item.declaration and [text.edit(item.declaration)],
            data=language if item.role in _EXPLAINED else None,
        )
        for rank, item in enumerate(found.items)
    ]
    # More typing may bring names that did not fit in the list, or further modifiers.
    is_incomplete = len(items) == MOST_COMPLETIONS or document.language is PTX
    return types.CompletionList(is_incomplete=is_incomplete, items=items)


@feature(types.COMPLETION_ITEM_RESOLVE)
async def resolve(_server: Server, item: types.CompletionItem) -> types.CompletionItem:
    explain = ptx.lookup if item.data == PTX.name else lookup.lookup
    if item.data and (entry := explain(item.label)):
        item.documentation = convert.markdown(entry.markdown())
    return item
