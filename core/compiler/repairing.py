"""Applies the fixes that keep a source's meaning, as `check --fix` does."""

from typing import NamedTuple

from ptxbuild.core import source
from ptxbuild.core.compiler.runner import Runner
from ptxbuild.core.compiler.stages import Compilation
from ptxbuild.core.diagnostics import SourceError
from ptxbuild.core.inputs import Inputs
from ptxbuild.core.rules.fixing import safe_edits

# A fix that overlaps another waits for the next round.
_MAX_ROUNDS = 8


class Repaired(NamedTuple):
    data: bytes  # The same as before, unless LLVM takes the result.
    is_refused: bool = False


def repair(data: bytes, inputs: Inputs, runner: Runner) -> Repaired:
    repaired = data
    try:
        compilation = original = Compilation(source.decode_verbatim(data), inputs, runner)
        for _ in range(_MAX_ROUNDS):
            edits = safe_edits(compilation.run_rules(compilation.targets[0]))
            if not edits:
                break
            repaired = source.edited(repaired, edits)
            compilation = Compilation(source.decode_verbatim(repaired), inputs, runner, compilation)
        if repaired != data and not _is_sound(compilation, original):
            return Repaired(data, is_refused=True)
    except SourceError:
        return Repaired(data, is_refused=repaired != data)
    return Repaired(repaired)


def _is_sound(repaired: Compilation, original: Compilation) -> bool:
    """It must verify, and compile if the original did."""
    is_valid = not repaired.validate(repaired.targets[0], [])
    return is_valid and (_compiles(repaired) or not _compiles(original))


def _compiles(compilation: Compilation) -> bool:
    try:
        compilation.generate(compilation.targets[0])
    except SourceError:
        return False
    return True
