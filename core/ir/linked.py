"""The code that libraries add to a module."""

from functools import lru_cache
from typing import NamedTuple

from ptxbuild.core.base.diagnostics import Diagnostic
from ptxbuild.core.ir.outline import Outline


class Linked(NamedTuple):
    """The part of the libraries that one module uses, as IR."""

    text: str = ""
    names: frozenset[str] = frozenset()  # The module's declarations that it defines.
    digest: str = ""
    libraries_digest: str = ""  # Of the whole libraries, which other edits leave alone.
    displaces_symbol: bool = False  # A private symbol of the module must give up its name.
    errors: tuple[Diagnostic, ...] = ()

    @property
    def outline(self) -> Outline | None:
        return library_outline(self.text) if self.text else None


@lru_cache(maxsize=16)
def library_outline(text: str) -> Outline:
    return Outline(text)
