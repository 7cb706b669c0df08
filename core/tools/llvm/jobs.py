"""What a worker process can be asked to do, and how it answers.

IR in a job states no triple or data layout: the worker supplies the target's own.
"""

from enum import Enum, auto
from typing import NamedTuple

from ptxbuild.core.targets.target import Target

ATOMIC_MARK = "// ptxbuild atomic"  # Starts the comments that `atomics.py` puts into a job's IR.


class Verify(NamedTuple):
    text: str
    target: Target


class Generate(NamedTuple):
    """Answers with PTX or assembly. What `text` uses of `library` is linked in."""

    text: str
    target: Target
    library: str = ""
    is_marked: bool = False  # Its debug locations are ours, for the source map.
    stops_at_ir: bool = False  # It answers with the IR that the back end would receive.


class Reprint(NamedTuple):
    """Answers with IR or bitcode as LLVM prints it, after its own upgrades."""

    module: str | bytes


class Extract(NamedTuple):
    """Answers with the libraries linked into one module, without what nothing uses.

    A text gives the definitions that have external linkage, and bitcode gives those in `names`.
    """

    libraries: tuple[str | bytes, ...]
    names: frozenset[str]
    target: Target
    optimizes: bool = False


class ListResultTypes(NamedTuple):
    """Answers with a line for each value that a function computes: its name, a tab, its type."""

    text: str
    target: Target
    function: str


class Identify(NamedTuple):
    """Answers with the version of LLVM."""


Job = Identify | Verify | Generate | Reprint | Extract | ListResultTypes


class FailureKind(Enum):
    PARSE = auto()
    VERIFY = auto()
    LINK = auto()
    CRASH = auto()  # LLVM ended its process, as it does for most errors in code generation.
    LIMIT = auto()  # Out of time or memory. Trying again, to find out where, would cost as much.


class JobError(Exception):
    def __init__(self, kind: FailureKind, reason: str) -> None:
        super().__init__(kind, reason)
        self.kind = kind
        self.reason = reason  # In LLVM's words.


class WorkerLostError(JobError):
    """Something other than LLVM ended the worker."""
