"""What the compiler makes of a source, in any language."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from ptxbuild.core.compiler.ptxas import PtxCode
from ptxbuild.core.diagnostics import Diagnostic, Severity
from ptxbuild.core.resources.omissions import Omission
from ptxbuild.core.resources.usage import Usage


class Headers(NamedTuple):
    read: tuple[str, ...] = ()  # Absolute paths.
    own: tuple[str, ...] = ()  # Those of them that are not the system's or the toolkit's.
    names: frozenset[str] = frozenset()  # As `#include` has them, whether found or not.


class Outcome(NamedTuple):
    artifacts: dict[str, str]  # By architecture, for each one that had no error.
    diagnostics: tuple[Diagnostic, ...] = ()
    compiled: tuple[str, ...] = ()  # The functions that the cache did not have.
    is_for_gpu: bool = True
    omissions: tuple[Omission, ...] = ()  # What a check left out.
    kernels: tuple[Usage, ...] = ()  # Only a check finds these.
    headers: Headers = Headers()
    cubins: Mapping[str, bytes] = MappingProxyType({})  # By architecture, if asked for.
    relocatable: tuple[PtxCode, ...] = ()  # From a check of CUDA, for others to link with.

    @classmethod
    def of_stored_check(cls, stored: list[Any]) -> "Outcome":
        diagnostics, kernels, omissions = stored
        return cls(
            {},
            tuple(map(Diagnostic.from_json, diagnostics)),
            omissions=tuple(map(Omission.from_json, omissions)),
            kernels=tuple(map(Usage.from_json, kernels)),
        )

    @property
    def stored_check(self) -> object:
        return self.diagnostics, self.kernels, self.omissions

    @property
    def failed(self) -> bool:
        return any(each.severity is Severity.ERROR for each in self.diagnostics)
