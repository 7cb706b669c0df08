"""The core's data as LSP's. Positions are `Text`'s job."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path

from ptxbuild.core.base.diagnostics import WHOLE_FILE, Diagnostic, Severity
from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.editing.answers import Role, Symbol
from ptxbuild.core.rules.catalog import rule_page
from ptxbuild.lsp.text import Text

SOURCE = "ptxbuild"


class _Kinds(NamedTuple):
    """How a role shows as a symbol, as a completion and as a semantic token."""

    symbol: types.SymbolKind
    completion: types.CompletionItemKind
    token: str


_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.HINT: types.DiagnosticSeverity.Hint,
}
_Symbol, _Item = types.SymbolKind, types.CompletionItemKind
KINDS = {
    Role.KERNEL: _Kinds(_Symbol.Function, _Item.Function, "function"),
    Role.FUNCTION: _Kinds(_Symbol.Function, _Item.Function, "function"),
    Role.INTRINSIC: _Kinds(_Symbol.Function, _Item.Function, "function"),
    Role.GLOBAL: _Kinds(_Symbol.Variable, _Item.Variable, "variable"),
    Role.CONSTANT: _Kinds(_Symbol.Constant, _Item.Constant, "variable"),
    Role.TYPE: _Kinds(_Symbol.Struct, _Item.Struct, "type"),
    Role.PARAMETER: _Kinds(_Symbol.Variable, _Item.Variable, "parameter"),
    Role.VALUE: _Kinds(_Symbol.Variable, _Item.Variable, "variable"),
    Role.LABEL: _Kinds(_Symbol.Key, _Item.Reference, "label"),
    Role.ATTRIBUTES: _Kinds(_Symbol.Property, _Item.Property, "decorator"),
    Role.METADATA: _Kinds(_Symbol.Object, _Item.Property, "property"),
    Role.COMDAT: _Kinds(_Symbol.Namespace, _Item.Module, "namespace"),
    Role.KEYWORD: _Kinds(_Symbol.Operator, _Item.Keyword, "keyword"),
    Role.ANNOTATION: _Kinds(_Symbol.Property, _Item.Property, "property"),
}
_ROLE_MODIFIERS = {
    Role.INTRINSIC: ("defaultLibrary",),
    Role.GLOBAL: ("static",),
    Role.CONSTANT: ("static", "readonly"),
}
TOKEN_LEGEND = types.SemanticTokensLegend(
    token_types=list(dict.fromkeys(token for _, _, token in KINDS.values())),
    token_modifiers=["declaration", "static", "readonly", "defaultLibrary"],
)


def path_of(uri: str) -> str | None:
    try:
        path = to_fs_path(uri)
    except ValueError:
        return None
    return os.path.abspath(path) if path and "\0" not in path else None


def uri_of(path: str) -> str:
    return from_fs_path(path) or path


def token_numbers(role: Role, is_definition: bool) -> tuple[int, int]:
    """A semantic token's type and modifiers, as the legend numbers them."""
    modifiers = (*_ROLE_MODIFIERS.get(role, ()), *["declaration"] * is_definition)
    bits = sum(1 << TOKEN_LEGEND.token_modifiers.index(each) for each in modifiers)
    return TOKEN_LEGEND.token_types.index(KINDS[role].token), bits


def document_symbol(text: Text, symbol: Symbol) -> types.DocumentSymbol:
    return types.DocumentSymbol(
        name=symbol.name,
        kind=KINDS[symbol.role].symbol,
        range=text.range(symbol.span),
        selection_range=text.range(symbol.name_span),
        detail=f"kernel {symbol.detail}" if symbol.role is Role.KERNEL else symbol.detail or None,
        children=[document_symbol(text, child) for child in symbol.children] or None,
    )


def workspace_edit(changes: Iterable[tuple[str, Text, Iterable[Edit]]]) -> types.WorkspaceEdit:
    return types.WorkspaceEdit({uri: list(map(text.edit, edits)) for uri, text, edits in changes})


def diagnostic(
    text: Text,
    found: Diagnostic,
    other: types.Location | None,
    include_line: Span | None = None,
    related: Sequence[tuple[types.Location, str]] = (),
) -> types.Diagnostic:
    """LSP's form of it. One in another file shows on its `#include` or the top, and leads there."""
    message = f"in {os.path.basename(found.path)}: {found.message}" if found.path else found.message
    places = [(other, found.message), *related] if other else related
    return types.Diagnostic(
        range=text.range((include_line or WHOLE_FILE) if found.path else found.span),
        message=message,
        severity=_SEVERITIES[found.severity],
        code=found.rule,
        code_description=types.CodeDescription(uri_of(rule_page(found.rule))),
        source=SOURCE,
        related_information=[types.DiagnosticRelatedInformation(*each) for each in places] or None,
    )
