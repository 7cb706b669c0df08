"""Our Markdown in a form that the client can show."""

import re

from lsprotocol import types

from ptxbuild.lsp.server import Server

HOVER = "text_document.hover.content_format"
COMPLETION = "text_document.completion.completion_item.documentation_format"
SIGNATURE = "text_document.signature_help.signature_information.documentation_format"

# Code comes first, since users' text in it may look like marks.
_MARKS = re.compile(
    r"^(?P<fence>`{3,})\w*\n(?P<block>(?s:.*?))\n(?P=fence)$"
    r"|(?P<span>(?P<ticks>`+).+?(?P=ticks))"
    r"|\[(?P<label>[^\]\n]+)\]\((?P<address>[^)\s]+)\)"
    r"|^#+ |\*\*",
    re.MULTILINE,
)


def takes_markdown(server: Server, capability: str) -> bool:
    return types.MarkupKind.Markdown in (server.supports(capability) or ())


def markup(server: Server, capability: str, markdown: str) -> types.MarkupContent:
    if takes_markdown(server, capability):
        return types.MarkupContent(types.MarkupKind.Markdown, markdown)
    return types.MarkupContent(types.MarkupKind.PlainText, _MARKS.sub(_unmarked, markdown))


def documentation(server: Server, capability: str, markdown: str) -> types.MarkupContent | str:
    """As `markup`, for the places where a client without Markdown may know only strings."""
    content = markup(server, capability, markdown)
    return content if content.kind is types.MarkupKind.Markdown else content.value


def _unmarked(mark: re.Match[str]) -> str:
    link = mark["label"] and f"{mark['label']} ({mark['address']})"
    return mark["block"] or mark["span"] or link or ""
