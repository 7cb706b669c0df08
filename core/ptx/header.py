"""The directives that open a PTX module."""

import re
from itertools import islice, pairwise
from typing import NamedTuple

from ptxbuild.core.base.edits import Span
from ptxbuild.core.ptx.tokens import Kind, Token, tokenize

_HEADER_TOKENS = 16
_NOTHING = Token(Kind.WORD, "", 0)


class Header(NamedTuple):
    version: int  # 78 is PTX 7.8, and 0 is none.
    version_span: Span
    arch: str  # Empty if it names none.
    arch_span: Span
    is_32_bit: bool


def read_header(ptx: str) -> Header:
    code = (token for token in tokenize(ptx) if token.kind is not Kind.COMMENT)
    stated = {first.text: second for first, second in pairwise(islice(code, _HEADER_TOKENS))}
    version, target = stated.get(".version", _NOTHING), stated.get(".target", _NOTHING)
    arch = target.text.replace("compute_", "sm_")
    return Header(
        int(version.text.replace(".", "")) if re.fullmatch(r"\d{1,2}\.\d", version.text) else 0,
        Span(version.start, version.end),
        arch if arch.startswith("sm_") else "",
        Span(target.start, target.end),
        stated.get(".address_size", _NOTHING).text == "32",
    )
