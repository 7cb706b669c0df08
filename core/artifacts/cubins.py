"""Turns PTX into the machine code of one GPU, and packs that of several."""

import base64
import re
from collections.abc import Callable, Sequence

from ptxbuild.core.artifacts.retargeting import unsupported_calls
from ptxbuild.core.base.diagnostics import Diagnostic, SourceError
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.tools.fatbinary import Fatbinary, Image
from ptxbuild.core.tools.ptxas import Ptxas, PtxCode, read_complaints
from ptxbuild.core.tools.runner import Runner


class CubinError(Exception):
    """The first complaint of a ptxas that refused the code."""


def make_image(code: PtxCode, ptxas: Ptxas, runner: Runner) -> Image:
    """An artifact with its cubin, which is for a linker if need be. Raises as `make_cubin` does."""
    if calls := unsupported_calls(code.text, code.options):
        raise CubinError(calls[0].message)
    code = code.allowing_undefined_symbols()
    return Image(code, make_cubin(code, ptxas, runner))


def make_cubin(code: PtxCode, ptxas: Ptxas, runner: Runner) -> bytes:
    """The cubin, from a cache or from ptxas. Raises CubinError, OSError or ProgramStoppedError."""

    def assemble() -> bytes:
        cubin, log = ptxas.run(code, runner.pool)
        if cubin is None:
            raise CubinError(read_complaints(log)[0].message)
        return cubin

    return _cached(Keys.ARTIFACTS.of("cubin", ptxas.identity, *code), assemble, runner)


def make_fatbin(images: Sequence[Image], fatbinary: Fatbinary, runner: Runner) -> bytes:
    """The fat binary, cached or new. Raises SourceError, OSError or ProgramStoppedError."""
    unlinked = [code.gpu for code, _ in images if code.options.is_relocatable]
    if 0 < len(unlinked) < len(images):
        cause = f"uses a symbol that it does not define, but only for {', '.join(unlinked)}"
        message = f"this source {cause}; a fat binary is either for the linker or for the driver"
        raise SourceError(Diagnostic("link-error", message))
    parts = (part for code, cubin in images for part in (*code, cubin))
    key = Keys.ARTIFACTS.of("fatbin", fatbinary.identity, *parts)
    return _cached(key, lambda: fatbinary.run(images, runner.pool), runner)


def _cached(key: str, make: Callable[[], bytes], runner: Runner) -> bytes:
    if stored := runner.cache.fetch(key, _is_base64):
        return base64.b64decode(stored[0])
    data = make()
    runner.cache.store(key, [base64.b64encode(data).decode()])
    return data


def _is_base64(texts: Sequence[str]) -> bool:
    return len(texts[0]) % 4 == 0 and re.fullmatch("[A-Za-z0-9+/]+={0,2}", texts[0]) is not None
