"""Turns clang's messages into diagnostics."""

import os
import re

from ptxbuild.core.base.diagnostics import Diagnostic, Place, Related, Severity
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.source import decode_verbatim, encode
from ptxbuild.core.languages.cpp.files import span_of_line
from ptxbuild.core.languages.cpp.shown_files import ShownFiles
from ptxbuild.core.tools.clang.messages import Message, Remark
from ptxbuild.core.tools.nvcc.paths import is_in_project

_TOKEN = re.compile(r'\w+|"[^"]*"|<[\w./]+>|.')
_HEADER_ADVICE = "add its folder to `include` under `[hip]` or `[opencl]`, or pass -I"
_MAX_NOTES = 10


def placed_message(message: Message, files: ShownFiles) -> Diagnostic:
    """A fault in a library's header is shown where the project leads to it, if clang says where."""
    fault = message.remarks[0]
    shown = next((each for each in message.remarks if is_users(each.path, files)), fault)
    text = f"{fault.text}; {_HEADER_ADVICE}" if message.missing_header else fault.text
    if shown is not fault and fault.path:
        text += f" (in {os.path.basename(fault.path)}, line {fault.line})"
    notes = [each for each in message.remarks if each is not shown and each.path][:_MAX_NOTES]
    related = tuple(Related(each.text, *_place(each, files)) for each in notes)
    span, path = _place(shown, files)
    if message.is_error:
        return Diagnostic("clang-error", text, span, path=path, related=related)
    return Diagnostic("clang-warning", text, span, Severity.WARNING, path=path, related=related)


def is_users(portable: str, files: ShownFiles) -> bool:
    """Whether a file is the project's or the shown one, and not a library's."""
    return bool(portable) and (is_in_project(portable) or files.is_shown(portable))


def _place(remark: Remark, files: ShownFiles) -> Place:
    path, lines = files.open(remark.path)
    if 0 < remark.line <= len(lines.starts):
        line = lines[remark.line - 1]
        column = len(decode_verbatim(encode(line)[: max(remark.column - 1, 0)]))
        if token := _TOKEN.match(line, column):
            return Place(Span(*token.span()).shifted(lines.starts[remark.line - 1]), path)
    return Place(span_of_line(lines, remark.line), path)
