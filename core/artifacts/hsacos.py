"""Assembles AMD's assembly: to check it, or into a code object that the runtime can load."""

import re
from collections.abc import Iterator, Sequence

from ptxbuild.core.amdgcn.functions import bodies
from ptxbuild.core.amdgcn.header import STATED_TARGET
from ptxbuild.core.base.diagnostics import Diagnostic, SourceError, interrupted
from ptxbuild.core.base.edits import Edit, Rewrite, Span
from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.config import rocm
from ptxbuild.core.runtime.programs import ProgramStoppedError
from ptxbuild.core.targets.amdgpu import KERNEL_TRIPLE, has_wide_waves
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.code_objects import (
    Assembler,
    Refusal,
    RefusedError,
    find_assembler,
    link,
    obstacle,
)
from ptxbuild.core.tools.runner import Runner

# Any directive but for alignment, and any label but a block's.
_REACHES_OUT = re.compile(r"\n(?:[ \t]*+\.(?!LBB|p2align)|[^\s;.]|\t;;#ASM)")
_WIDE_WAVES = re.compile(r"wavefront_size(?:32 0|: +(?:64|0x40))\b")


class HsacoError(Exception):
    """The first complaint of the assembler or the linker."""


def assembler_refusals(
    assembly: str, target: Target, assembler: Assembler, runner: Runner
) -> Sequence[Refusal]:
    """Raises OSError or ProgramStoppedError."""
    target = _as_stated(assembly, target)
    prefix = Keys.ARTIFACTS.of("assembled", assembler.identity, target)
    if (stored := runner.cache.get(whole_key := prefix + digest(assembly))) is not None:
        return [Refusal(*each) for each in stored]
    # After an edit, most functions are known to assemble. Only their line ends are kept.
    keys = {span: prefix + digest(assembly[slice(*span)]) for span in _generated_code(assembly)}
    known = runner.cache.get_many(keys.values())
    blanks = (Edit(*s, "\n" * assembly.count("\n", *s)) for s, key in keys.items() if key in known)
    refusals = []
    try:
        assembler.run(Rewrite(assembly, blanks).text, target, runner.pool)
        for key in set(keys.values()) - known.keys():
            runner.cache.put(key, True)
    except RefusedError as error:
        refusals = error.refusals
    runner.cache.put(whole_key, refusals)
    return refusals


def _generated_code(assembly: str) -> Iterator[Span]:
    """The instructions of each function that nothing outside it can depend on."""
    for _, (start, end) in bodies(assembly):
        first = assembly.find("\n; %bb.0:", start, end)
        if first >= 0 and not _REACHES_OUT.search(assembly, first, end):
            yield Span(first, end)


def make_hsaco(assembly: str, arch: str, runner: Runner) -> bytes:
    """Raises HsacoError, or SourceError if a tool is missing or was stopped."""
    assembler, linker = find_assembler(), rocm.linker_path()
    if not (assembler and linker):
        message = f"to make a code object for {arch}, {obstacle()}"
        raise SourceError(Diagnostic("invalid-target", message))
    target = _as_stated(assembly, Target(KERNEL_TRIPLE, arch))
    try:
        return link(linker, assembler.run(assembly, target, runner.pool), runner.pool)
    except RefusedError as error:
        raise HsacoError(error.refusals[0].message) from None
    except (ProgramStoppedError, OSError) as error:
        raise SourceError(interrupted(error)) from None


def _as_stated(assembly: str, target: Target) -> Target:
    """The target with what the functions' own attributes chose: the modes, and the waves' size."""
    if stated := STATED_TARGET.search(assembly):
        target = target._replace(triple=stated[1], arch=stated[2])
    features = [target.amd_features]
    if not has_wide_waves(target.arch) and _WIDE_WAVES.search(assembly):
        features.append("+wavefrontsize64")
    return target._replace(amd_features=",".join(filter(None, features)))
