"""Bitcode enters the compiler as the text that LLVM prints for it."""

from ptxbuild.core.base import source
from ptxbuild.core.base.diagnostics import Diagnostic, SourceError, interrupted
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.tools.llvm.jobs import FailureKind, JobError, Reprint
from ptxbuild.core.tools.runner import Runner


def read_ir(data: bytes | str, runner: Runner) -> str:
    """The text of a file of either kind, with its line ends as they are."""
    if isinstance(data, str):
        return data
    if not source.is_bitcode(data):
        return source.decode_verbatim(data)
    try:
        return runner.cached(Keys.LLVM.of("bitcode", data), lambda: Reprint(data))
    except JobError as error:
        if error.kind is FailureKind.LIMIT:
            raise SourceError(interrupted(error.reason)) from None
        message = f"LLVM 22 cannot read this bitcode: {error.reason.strip()}"
        raise SourceError(Diagnostic("syntax-error", message)) from None
