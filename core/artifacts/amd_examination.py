"""What AMD's assembly shows about its source: the assembler's errors, and each kernel's figures."""

from collections.abc import Sequence

from ptxbuild.core.amdgcn.symbols import undefined_symbols
from ptxbuild.core.amdgcn.usage import amd_usage
from ptxbuild.core.artifacts.artifact import Artifact
from ptxbuild.core.artifacts.hsacos import assembler_refusals
from ptxbuild.core.artifacts.omissions import Gap, Omission
from ptxbuild.core.artifacts.results import Check
from ptxbuild.core.artifacts.written import Written
from ptxbuild.core.base.diagnostics import Diagnostic, Spot
from ptxbuild.core.config import rocm
from ptxbuild.core.rules.catalog import severity_of
from ptxbuild.core.tools.code_objects import Refusal, find_assembler
from ptxbuild.core.tools.runner import Runner

ASSEMBLER_ERROR, UNDEFINED_SYMBOL = "assembler-error", "undefined-symbol"

_MAX_ERRORS = 100
_KERNEL_DESCRIPTOR = ".amdhsa_kernel"


def examine_amd(artifact: Artifact, written: Written, runner: Runner) -> Check:
    """Raises OSError or ProgramStoppedError."""
    text, settings = artifact.text, written.source.settings
    refusals: Sequence[Refusal] = ()
    omissions = []
    if assembler := find_assembler():
        refusals = assembler_refusals(text, artifact.target, assembler, runner)
    else:
        omissions.append(Omission(Gap.AMD_ASSEMBLY, f"none was found; {rocm.ASSEMBLER_ADVICE}"))
    found = [(ASSEMBLER_ERROR, _with_statement(each, text), Spot(each.line)) for each in refusals]
    # Code without a kernel is a library, and whoever links it may define what it lacks.
    is_library = _KERNEL_DESCRIPTOR not in text
    for name, offset in () if is_library else undefined_symbols(text, written.variables()):
        spot = Spot(text.count("\n", 0, offset), [name])
        found.append((UNDEFINED_SYMBOL, _undefined(name), spot))
    found = [each for each in found if severity_of(each[0], settings.rules)][:_MAX_ERRORS]
    places = artifact.source_map().places([spot for *_, spot in found]) if found else ()
    errors = [
        Diagnostic(rule, message, span, severity, path=path)
        for (rule, message, _), (span, path) in zip(found, places, strict=True)
        if (severity := severity_of(rule, settings.rules))
    ]
    return Check(errors, kernels=list(amd_usage(text, artifact.target.arch)), omissions=omissions)


def _with_statement(refusal: Refusal, text: str) -> str:
    lines = [] if refusal.line is None else text.split("\n", refusal.line + 1)[refusal.line :]
    words = lines[0].partition(";")[0].split() if lines else []
    return f"`{' '.join(words)[:80]}`: {refusal.message}" if words else refusal.message


def _undefined(name: str) -> str:
    if name.startswith(("__ocml_", "__ockl_")):
        if rocm.device_library_folder():
            return f"ROCm's device libraries have no `{name}`"
        return f"`{name}` needs ROCm's device libraries; {rocm.LIBRARIES_ADVICE}"
    return f"nothing defines `{name}`, so the code cannot be loaded; define it, or `link` it"
