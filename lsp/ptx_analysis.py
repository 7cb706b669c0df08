"""What ptxas says about one version of a PTX document."""

from ptxbuild.core.compiler.ptxas import inspect_ptxas
from ptxbuild.core.diagnostics import Diagnostic
from ptxbuild.core.inputs import Inputs
from ptxbuild.core.resources.ptx_files import check_ptx
from ptxbuild.lsp.analysis import Analysis


class PtxAnalysis(Analysis):
    def _check(self, inputs: Inputs) -> list[Diagnostic]:
        ptxas = inspect_ptxas(self.environment.ptxas)
        found = check_ptx(self.text.source, inputs.settings, ptxas, self._engine.runner)
        return self._diagnostics(found)
