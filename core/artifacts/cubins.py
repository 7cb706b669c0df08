"""Turns PTX into the machine code of one GPU."""

import base64
import re
from collections.abc import Sequence

from ptxbuild.core.base.keys import Keys
from ptxbuild.core.tools.ptxas import Ptxas, PtxCode, read_complaints
from ptxbuild.core.tools.runner import Runner


class CubinError(Exception):
    """The first complaint of a ptxas that refused the code."""


def make_cubin(code: PtxCode, ptxas: Ptxas, runner: Runner) -> bytes:
    """The cubin, from a cache or from ptxas. Raises CubinError, OSError or ProgramStoppedError."""
    key = Keys.ARTIFACTS.of("cubin", ptxas.identity, *code)
    if stored := runner.cache.fetch(key, _is_base64):
        return base64.b64decode(stored[0])
    cubin, log = ptxas.run(code, runner.pool)
    if cubin is None:
        raise CubinError(read_complaints(log)[0].message)
    runner.cache.store(key, [base64.b64encode(cubin).decode()])
    return cubin


def _is_base64(texts: Sequence[str]) -> bool:
    return len(texts[0]) % 4 == 0 and re.fullmatch("[A-Za-z0-9+/]+={0,2}", texts[0]) is not None
