"""Turns PTX into the machine code of one GPU."""

import base64
import binascii
import re
from contextlib import suppress

from ptxbuild.core.compiler.programs import ProgramStoppedError
from ptxbuild.core.compiler.ptxas import Ptxas, PtxasOptions, PtxCode, read_complaints
from ptxbuild.core.compiler.runner import Runner, cache_key
from ptxbuild.core.diagnostics import Diagnostic, SourceError


def options_for_ir(ptx: str) -> PtxasOptions:
    """Only a linker has a use for a module that exports functions and has no kernel."""
    is_library = re.search(r"(?m)^\.(?:visible|weak) \.func\b", ptx) and ".entry " not in ptx
    return PtxasOptions().as_relocatable() if is_library else PtxasOptions()


def make_cubin(code: PtxCode, ptxas: Ptxas, runner: Runner) -> bytes:
    """Raises SourceError, which knows no place in the source."""
    if code.gpu not in ptxas.archs:
        message = f"this ptxas cannot make a cubin for {code.gpu}; build it without --cubin"
        raise SourceError(Diagnostic("invalid-target", message))
    key = cache_key("cubin", ptxas.identity, *code)
    if stored := runner.cache.get(key):
        return base64.b64decode(stored)
    cubin = _decoded(runner.shared.get(key))
    is_new = not cubin
    cubin = cubin or _assemble(code, ptxas, runner)
    runner.cache.put(key, encoded := base64.b64encode(cubin).decode())
    if is_new:
        runner.shared.put(key, [encoded])
    return cubin


def _decoded(texts: list[str]) -> bytes:
    with suppress(binascii.Error, ValueError):
        return base64.b64decode("".join(texts), validate=True)
    return b""


def _assemble(code: PtxCode, ptxas: Ptxas, runner: Runner) -> bytes:
    try:
        cubin, log = ptxas.run(code, runner.pool)
    except (ProgramStoppedError, OSError) as error:
        raise SourceError(Diagnostic("limit-exceeded", str(error))) from None
    if cubin is None:
        raise SourceError(Diagnostic("ptxas-error", f"ptxas: {read_complaints(log)[0].message}"))
    return cubin
