"""Bitcode enters the compiler as the text that LLVM prints for it."""

from ptxbuild.core import source
from ptxbuild.core.compiler.jobs import JobError, Reprint
from ptxbuild.core.compiler.runner import Runner, cache_key
from ptxbuild.core.diagnostics import Diagnostic, SourceError


def is_bitcode(data: bytes) -> bool:
    return data.startswith((b"BC\xc0\xde", b"\xde\xc0\x17\x0b"))


def read_ir(data: bytes, runner: Runner) -> str:
    """The text of a file of either kind, with its line ends as they are."""
    if not is_bitcode(data):
        return source.decode_verbatim(data)
    try:
        return runner.cached(cache_key("bitcode", data), lambda: Reprint(data))
    except JobError as error:
        message = f"LLVM 22 cannot read this bitcode: {error.reason.strip()}"
        raise SourceError(Diagnostic("syntax-error", message)) from None
