"""Signature help."""

from lsprotocol import types

from ptxbuild.lsp import convert
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.feature import document_feature
from ptxbuild.lsp.server import Server

_OPTIONS = types.SignatureHelpOptions(["(", ",", " "])  # In PTX, operands follow a blank.


@document_feature(types.TEXT_DOCUMENT_SIGNATURE_HELP, _OPTIONS)
async def signature_help(
    _server: Server, document: Document, params: types.SignatureHelpParams
) -> types.SignatureHelp | None:
    _, text, reading = document.snapshot
    if (call := reading.call_help(text.offset(params.position))) is None:
        return None
    parameters = [
        types.ParameterInformation(
            label=(text.width(call.label[: span.start]), text.width(call.label[: span.end])),
            documentation=convert.markdown(meaning) if meaning else None,
        )
        for span, meaning in call.parameters
    ]
    summary = convert.markdown(call.summary) if call.summary else None
    signature = types.SignatureInformation(call.label, summary, parameters, call.active)
    return types.SignatureHelp([signature], active_signature=0, active_parameter=call.active)
