"""Explains a failure of code generation: where it is, and on which GPU or PTX it would work."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import compress

from ptxbuild.core.base.diagnostics import Diagnostic, interrupted
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import instructions_with
from ptxbuild.core.ir.module import Module
from ptxbuild.core.ir.tokens import bare
from ptxbuild.core.languages.ir.probing import HANDLE_FAULT, Culprit, Prober, Replacements
from ptxbuild.core.languages.ir.reasons import culprit_span, plain_reason
from ptxbuild.core.reference.availability import (
    compiles_for_other_arch,
    needs_other_arch,
    needs_other_ptx,
    unavailability,
)
from ptxbuild.core.reference.intrinsics import find_intrinsic
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import Target, Vendor
from ptxbuild.core.tools.llvm.jobs import FailureKind, Generate, JobError
from ptxbuild.core.tools.runner import Runner

# One of each kind. A failure costs a worker, so no others are tried unless one of these works.
_NVIDIA_SAMPLES = ("sm_100a", "sm_120a", "sm_90a")
_AMD_SAMPLES = (
    "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1200",
    "gfx1250",
)  # fmt: skip

_ADVICE = {
    HANDLE_FAULT: "LLVM 22 takes a texture or surface handle only from a parameter or a"
    " scalar load, so load each handle by itself as an `i64`",
    "for constraint": "NVIDIA's constraints are b (i1), h (i16), r (i32), l (i64), q (i128),"
    " f (float), d (double) and n (a constant); AMD's are v, s and a",
}


class BackendFailure:
    """Compiles variants of a module that failed, to learn why and what would work."""

    def __init__(self, module: Module, target: Target, library: str, runner: Runner) -> None:
        self._module = module
        self._target = target
        self._runner = runner
        self._prober = Prober(
            module, target, runner, lambda text, other: Generate(text, other, library), {}
        )

    def reproduce(self, suspects: Sequence[Entity]) -> JobError | None:
        return self._prober.failure(suspects)

    def ptx_version_that_works(
        self, functions: Sequence[Entity], replaced: Replacements | None = None
    ) -> int | None:
        """The lowest PTX version above the target's own that compiles them, if any does."""
        target = self._target
        newer = [v for v in nvptx.PTX_VERSIONS if target.ptx_version and v > target.ptx_version]

        def works(version: int) -> bool:
            return not self._prober.failure(
                functions, replaced, target._replace(ptx_version=version)
            )

        if not newer or not works(newer[-1]):
            return None
        return newer[bisect_left(newer[:-1], True, key=works)]

    def diagnostics(self, suspects: Sequence[Entity], error: JobError) -> list[Diagnostic]:
        return [self._explain(culprit) for culprit in self._prober.narrow(suspects, error)]

    def _explain(self, culprit: Culprit) -> Diagnostic:
        culprit = self._prober.pinpoint(culprit)
        if not culprit.isolation:
            culprit = _call_named_in_message(culprit) or culprit
        span = culprit_span(self._module, culprit)
        if culprit.error.kind is FailureKind.LIMIT:
            return interrupted(culprit.error.reason, span)
        return Diagnostic("codegen-error", self._message(culprit), span)

    def _message(self, culprit: Culprit) -> str:
        target = self._target
        instruction = culprit.instruction
        callee = instruction.callee[1:] if instruction else ""
        intrinsic = find_intrinsic(callee)
        if intrinsic and (message := unavailability(intrinsic, target)):
            return message
        subject = f"this `{instruction.opcode}`" if instruction else "this"
        if intrinsic:
            subject = f"`{callee}`"
        # Unless it was tried alone, other code may have decided where the trials failed.
        tried = subject if culprit.isolation or not instruction else f"the function with {subject}"
        if version := self.ptx_version_that_works(culprit.functions, culprit.isolation):
            return needs_other_ptx(tried, version, target)
        reason = plain_reason(culprit.error)
        if advice := next((text for sign, text in _ADVICE.items() if sign in reason), None):
            return f"{reason}; {advice}"
        if message := self._where_it_works(tried, culprit):
            return message if reason.startswith("Cannot select") else f"{reason}; {message}"
        if reason.startswith(("Cannot select", "no libcall", "Undefined external symbol")):
            return f"LLVM has no {target.arch} instruction for {subject} ({reason})"
        return reason

    def _where_it_works(self, subject: str, culprit: Culprit) -> str | None:
        target = self._target

        def works(arch: str) -> bool:
            version = target.ptx_version and nvptx.NEWEST_PTX
            other = target._replace(arch=arch, ptx_version=version, amd_features="")
            return not self._prober.failure(culprit.functions, culprit.isolation, other)

        def working(archs: Sequence[str]) -> list[str]:
            return list(compress(archs, self._runner.in_parallel(works, archs)))

        if target.vendor is Vendor.AMD:
            samples = working([each for each in _AMD_SAMPLES if each != target.processor])
            return compiles_for_other_arch(subject, samples, target) if samples else None
        if not any(map(works, _NVIDIA_SAMPLES)):
            return None
        return needs_other_arch(subject, working(list(nvptx.ARCHITECTURES)), target)


def _call_named_in_message(culprit: Culprit) -> Culprit | None:
    if named := re.search(r"intrinsic %(llvm\.[\w.]+)", culprit.error.reason):
        for function in culprit.functions:
            for call in instructions_with(function, re.escape(named[1])):
                if (intrinsic := find_intrinsic(bare(call.callee))) and intrinsic.name == named[1]:
                    return culprit._replace(entity=function, instruction=call)
    return None
