"""What an editor was last shown of a source, which the kernels outside an edit keep."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ptxbuild.core.artifacts.results import Check
from ptxbuild.core.base.source import Lines
from ptxbuild.core.languages.cuda.translations import Translation

if TYPE_CHECKING:  # A build has no use for them.
    from ptxbuild.core.languages.cuda.instantiations import CudaFunction
    from ptxbuild.core.languages.cuda.source_map import CudaSourceMap


class Listed(NamedTuple):
    lines: Lines
    functions: "Sequence[CudaFunction]" = ()


class Examined(NamedTuple):
    lines: Lines
    check: Check = Check()


class Traced(NamedTuple):
    translation: Translation
    source_map: "CudaSourceMap"


class Kept:
    """The first target's newest code and check, each with its text, and the newest source maps."""

    def __init__(self, lines: Lines) -> None:
        self.listed = Listed(lines)
        self.examined = Examined(lines)
        self.traced: dict[str, Traced] = {}  # By architecture.

    def follow(self, earlier: "Kept") -> None:
        self.listed, self.examined, self.traced = (
            earlier.listed,
            earlier.examined,
            {**earlier.traced},
        )
