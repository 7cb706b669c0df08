"""Signature help."""

from lsprotocol import types

from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.feature import document_feature
from ptxbuild.lsp.markup import SIGNATURE, documentation
from ptxbuild.lsp.server import Server

_OPTIONS = types.SignatureHelpOptions(["(", ",", " "])  # In PTX, operands follow a blank.
_LABEL_OFFSETS = (
    "text_document.signature_help.signature_information.parameter_information.label_offset_support"
)


@document_feature(types.TEXT_DOCUMENT_SIGNATURE_HELP, _OPTIONS)
async def signature_help(
    server: Server, document: Document, params: types.SignatureHelpParams
) -> types.SignatureHelp | None:
    _, text, reading = document.snapshot
    if (call := reading.call_help(text.offset(params.position))) is None:
        return None
    takes_offsets = server.supports(_LABEL_OFFSETS)
    parameters = [
        types.ParameterInformation(
            label=(text.width(call.label[: span.start]), text.width(call.label[: span.end]))
            if takes_offsets
            else call.label[span.start : span.end],
            documentation=documentation(server, SIGNATURE, meaning) if meaning else None,
        )
        for span, meaning in call.parameters
    ]
    summary = documentation(server, SIGNATURE, call.summary) if call.summary else None
    signature = types.SignatureInformation(call.label, summary, parameters, call.active)
    return types.SignatureHelp([signature], active_signature=0, active_parameter=call.active)
