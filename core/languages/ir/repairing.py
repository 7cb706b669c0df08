"""Applies the fixes that keep a source's meaning, as `check --fix` does."""

from ptxbuild.core.base import source
from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.config.inputs import Inputs
from ptxbuild.core.languages.ir.steps import Steps
from ptxbuild.core.rules.fixing import safe_edits
from ptxbuild.core.tools.runner import Runner

# A fix that overlaps another waits for the next round.
_MAX_ROUNDS = 8


def repair(data: bytes, inputs: Inputs, runner: Runner) -> bytes | None:
    """The file with its fixes. None if LLVM would refuse the result."""
    repaired = data
    try:
        steps = original = Steps(source.decode_verbatim(data), inputs, runner)
        for _ in range(_MAX_ROUNDS):
            if not (edits := safe_edits(steps.findings(steps.targets[0]))):
                break
            repaired = source.edited(repaired, edits)
            steps = Steps(source.decode_verbatim(repaired), inputs, runner, steps)
        return repaired if repaired == data or _is_sound(steps, original) else None
    except SourceError:
        return data if repaired == data else None


def _is_sound(repaired: Steps, original: Steps) -> bool:
    """Whether it verifies, and compiles if the original did."""
    is_valid = not repaired.validated(repaired.targets[0], [])
    return is_valid and (_compiles(repaired) or not _compiles(original))


def _compiles(steps: Steps) -> bool:
    try:
        steps.code(steps.targets[0])
    except SourceError:
        return False
    return True
