"""What a build or a check makes of a source, in any language."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from ptxbuild.core.artifacts.omissions import Gap, Omission
from ptxbuild.core.base.diagnostics import Diagnostic, Severity, in_order
from ptxbuild.core.targets.usage import Usage
from ptxbuild.core.tools.ptxas import PtxasOptions, PtxCode


class Headers(NamedTuple):
    """The files that a source included, and those that gave its compiler options."""

    read: tuple[str, ...] = ()  # Absolute paths.
    own: tuple[str, ...] = ()  # Those of them that are not installed, and any that errors name.
    names: frozenset[str] = frozenset()  # As `#include` has them, whether found or not.


class Work(NamedTuple):
    """What had to be compiled, because the cache did not have it."""

    functions: tuple[str, ...] = ()
    compiler: str | None = None  # One that took the whole source.

    @property
    def is_empty(self) -> bool:
        return not self.functions and not self.compiler


class Build(NamedTuple):
    """The outcome of building one source."""

    diagnostics: Sequence[Diagnostic] = ()
    is_for_gpu: bool = True
    artifacts: Mapping[str, str] = MappingProxyType({})  # By architecture, where it had no error.
    work: Work = Work()
    headers: Headers = Headers()
    cubins: Mapping[str, bytes] = MappingProxyType({})  # By architecture, if asked for.
    fatbin: bytes | None = None  # If asked for, and no architecture had an error.

    @property
    def failed(self) -> bool:
        return any(each.severity is Severity.ERROR for each in self.diagnostics)


class Check(NamedTuple):
    """The outcome of checking one source."""

    diagnostics: Sequence[Diagnostic] = ()
    is_for_gpu: bool = True
    kernels: Sequence[Usage] = ()
    omissions: Sequence[Omission] = ()
    archs: Sequence[str] = ()  # Those that it was checked for.
    relocatable: Sequence[PtxCode] = ()  # For the checks of other sources to link with.

    @classmethod
    def joined(cls, several: Sequence["Check"]) -> "Check":
        return cls(
            in_order(diagnostic for each in several for diagnostic in each.diagnostics),
            kernels=[kernel for each in several for kernel in each.kernels],
            omissions=list(
                dict.fromkeys(gap for each in several for gap in each._unexplained_omissions())
            ),
            relocatable=[code for each in several for code in each.relocatable],
        )

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Check":
        diagnostics, is_for_gpu, kernels, omissions, archs, relocatable = fields
        return cls(
            list(map(Diagnostic.from_json, diagnostics)),
            is_for_gpu,
            list(map(Usage.from_json, kernels)),
            list(map(Omission.from_json, omissions)),
            archs,
            [
                PtxCode(text, gpu, PtxasOptions(tuple(*options)))
                for text, gpu, options in relocatable
            ],
        )

    def _unexplained_omissions(self) -> list[Omission]:
        """The omissions, but for those that an error already explains."""
        has_error = any(each.severity is Severity.ERROR for each in self.diagnostics)
        explained = (Gap.FIGURES, Gap.THREADS) if has_error else ()
        return [each for each in self.omissions if each.gap not in explained]

    @property
    def is_lasting(self) -> bool:
        """Whether the same input gives it again. Another file's path depends on the checkout."""
        return all(
            each.is_lasting and not each.path and not any(other.path for other in each.related)
            for each in self.diagnostics
        )
