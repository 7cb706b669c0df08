"""A CUDA source's diagnostics: nvcc's, and then what its PTX shows."""

from collections.abc import Callable

from ptxbuild.core.compiler.ptxas import PtxasOptions
from ptxbuild.core.cuda.compilation import CudaCompilation
from ptxbuild.core.diagnostics import Diagnostic, SourceError
from ptxbuild.core.project import FileSettings
from ptxbuild.core.resources.examination import Examiner, Findings
from ptxbuild.core.resources.ptx_files import stated_target
from ptxbuild.core.rules.running import severity_of

_OptionsFor = Callable[[str, FileSettings], PtxasOptions]  # Given an architecture.


def check_cuda(
    compilation: CudaCompilation, options_for: _OptionsFor, examiner: Examiner
) -> Findings:
    found = [_check_arch(compilation, arch, options_for, examiner) for arch in compilation.archs]
    return Findings.joined(found).without_ignored(compilation.directives)


def _check_arch(
    compilation: CudaCompilation, arch: str, options_for: _OptionsFor, examiner: Examiner
) -> Findings:
    warnings: list[Diagnostic] = []
    severity = severity_of("nvcc-warning", compilation.settings.rules)
    try:
        if severity:
            warnings = [each._replace(severity=severity) for each in compilation.warnings(arch)]
        ptx = compilation.generate(arch)
        options = options_for(arch, compilation.settings)
    except SourceError as error:
        return Findings([*warnings, *error.diagnostics])
    examined = examiner.examine(ptx, stated_target(ptx), compilation.places(arch, ptx), options)
    return Findings.joined([Findings(warnings), examined])
