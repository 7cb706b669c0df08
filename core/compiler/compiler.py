"""The compiler's front door: a source in, artifacts and diagnostics out.

Each language's code is imported when first needed. That takes as long as many a build does.
"""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ptxbuild.core import source
from ptxbuild.core.cache import Cache, default_folder
from ptxbuild.core.compiler.outcome import Outcome
from ptxbuild.core.compiler.pool import Pool
from ptxbuild.core.compiler.ptxas import Ptxas, PtxCode
from ptxbuild.core.compiler.runner import Runner, cache_key
from ptxbuild.core.diagnostics import Diagnostic, Severity, SourceError
from ptxbuild.core.inputs import Inputs
from ptxbuild.core.limits import Limits, core_count
from ptxbuild.core.shared_cache import SharedCache
from ptxbuild.core.source import CUDA_SUFFIX, PTX_SUFFIX
from ptxbuild.core.targets.target import Vendor, vendor_of_arch

if TYPE_CHECKING:
    from ptxbuild.core.compiler.ir_compiler import IrCompiler
    from ptxbuild.core.cuda.cuda_compiler import CudaCompiler


class Compiler:
    """Owns the workers and the caches, so close it. Threads may compile different files at once.

    A path's suffix tells the language.
    """

    def __init__(self, limits: Limits, jobs: int | None = None) -> None:
        self.cache = Cache(default_folder(), limits.cache_size)
        shared = SharedCache.from_environment(self.cache)
        self.runner = Runner(Pool(jobs or core_count(), limits), self.cache, shared)
        self._first_use = threading.Lock()

    def close(self) -> None:
        self.runner.pool.close()
        self.runner.shared.close()
        self.cache.close()

    def forget_headers(self) -> None:
        """Until this is called, each header is taken to be as it was when first seen."""
        vars(self).pop("_cuda", None)

    def cached(self, path: str, data: bytes, inputs: Inputs) -> Outcome | None:
        """The outcome for a source that this machine has compiled before."""
        if path.endswith(CUDA_SUFFIX):
            return self._cuda.cached(path, data, inputs)
        from ptxbuild.core.compiler.stored_files import recall_file

        artifacts = recall_file(data, inputs, self.runner)
        return Outcome(artifacts) if artifacts else None

    def compile(self, path: str, data: bytes, inputs: Inputs) -> Outcome:
        if not path.endswith(CUDA_SUFFIX):
            from ptxbuild.core.compiler.stored_files import download_file

            if artifacts := download_file(data, inputs, self.runner):
                return Outcome(artifacts)
        return self._for_language_of(path).compile(path, data, inputs)

    def compile_to_cubins(self, path: str, data: bytes, inputs: Inputs, ptxas: Ptxas) -> Outcome:
        """An artifact that does not assemble is held back, as after any error."""
        from ptxbuild.core.compiler.cubins import make_cubin, options_for_ir

        outcome = self.cached(path, data, inputs) or self.compile(path, data, inputs)
        artifacts, cubins = dict(outcome.artifacts), {}
        errors: list[Diagnostic] = []
        for arch, text in outcome.artifacts.items():
            try:
                if vendor_of_arch(arch) is Vendor.NVIDIA:
                    options = (
                        self._cuda.ptxas_options(arch, inputs.settings)
                        if path.endswith(CUDA_SUFFIX)
                        else options_for_ir(text)
                    )
                    code = PtxCode(text, arch, options).allowing_undefined_symbols()
                    cubins[arch] = make_cubin(code, ptxas, self.runner)
            except SourceError as error:
                del artifacts[arch]
                errors += error.diagnostics
        if any(each.rule == "ptxas-error" for each in errors):
            found = self.check(path, data, inputs, ptxas).diagnostics
            placed = [d for d in found if d.rule == "ptxas-error" and d.severity is Severity.ERROR]
            errors = placed or errors
        diagnostics = (*outcome.diagnostics, *errors)
        return outcome._replace(artifacts=artifacts, cubins=cubins, diagnostics=diagnostics)

    def cached_check(
        self, path: str, data: bytes, inputs: Inputs, ptxas: Ptxas | None
    ) -> Outcome | None:
        stored = self.cache.get(_check_key(path, data, inputs, ptxas))
        return stored and Outcome.of_stored_check(stored)

    def check(self, path: str, data: bytes, inputs: Inputs, ptxas: Ptxas | None) -> Outcome:
        if path.endswith(PTX_SUFFIX):
            from ptxbuild.core.resources.ptx_files import check_ptx

            outcome = check_ptx(source.decode(data), inputs.settings, ptxas, self.runner).outcome
        else:
            outcome = self._for_language_of(path).check(path, data, inputs, ptxas)
        # A limit depends on the machine's load, another file's path on the checkout, and CUDA on
        # headers.
        is_lasting = not any(d.path or d.rule == "limit-exceeded" for d in outcome.diagnostics)
        if is_lasting and outcome.is_for_gpu and not path.endswith(CUDA_SUFFIX):
            self.cache.put(_check_key(path, data, inputs, ptxas), outcome.stored_check)
        return outcome

    def check_linked(
        self, path: str, data: bytes, inputs: Inputs, ptxas: Ptxas | None, others: Sequence[PtxCode]
    ) -> Outcome:
        """Checks a relocatable CUDA source, whose kernels may call the functions of `others`."""
        return self._cuda.check(path, data, inputs, ptxas, others)

    def _for_language_of(self, path: str) -> "IrCompiler | CudaCompiler":
        with self._first_use:
            return self._cuda if path.endswith(CUDA_SUFFIX) else self._ir

    @cached_property
    def _ir(self) -> "IrCompiler":
        from ptxbuild.core.compiler.ir_compiler import IrCompiler

        return IrCompiler(self.runner)

    @cached_property
    def _cuda(self) -> "CudaCompiler":
        from ptxbuild.core.cuda.cuda_compiler import CudaCompiler

        return CudaCompiler(self.runner)


def _check_key(path: str, data: bytes, inputs: Inputs, ptxas: Ptxas | None) -> str:
    suffix = path.rpartition(".")[2]
    return cache_key("check", suffix, inputs.digest, ptxas and ptxas.identity, data)
