"""Takes whole files of LLVM IR through the stages, and keeps what a later edit can reuse."""

import threading
from collections.abc import Iterable

from ptxbuild.core.compiler.bitcode import is_bitcode, read_ir
from ptxbuild.core.compiler.outcome import Outcome
from ptxbuild.core.compiler.ptxas import Ptxas
from ptxbuild.core.compiler.runner import Runner
from ptxbuild.core.compiler.stages import Compilation
from ptxbuild.core.compiler.stored_files import store_file
from ptxbuild.core.diagnostics import WHOLE_FILE, Diagnostic, SourceError, in_order
from ptxbuild.core.inputs import Inputs
from ptxbuild.core.limits import LARGE_SOURCE_BYTES
from ptxbuild.core.targets.resolve import NotForGpuError

_REMEMBERED_SOURCES = 8


class IrCompiler:
    """A path only tells which earlier source this one is likely an edit of."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._recent: dict[str, Compilation] = {}
        self._lock = threading.Lock()

    def compile(self, path: str, data: bytes, inputs: Inputs) -> Outcome:
        try:
            compilation = self._start(path, data, inputs)
        except SourceError as error:
            return _refusal(error, data)

        generated = {}
        diagnostics: list[Diagnostic] = []
        for target in compilation.targets:
            try:
                generated[target.arch] = compilation.generate(target)
            except SourceError as error:
                diagnostics += error.diagnostics
        if not diagnostics:
            store_file(data, inputs, generated, self._runner)
        compiled = {
            function.name: None for each in generated.values() for function in each.compiled
        }
        artifacts = {arch: each.text for arch, each in generated.items()}
        return Outcome(artifacts, _placed(diagnostics, data), tuple(compiled))

    def check(self, path: str, data: bytes, inputs: Inputs, ptxas: Ptxas | None) -> Outcome:
        from ptxbuild.core.compiler.checks import full_check  # A build has no use for all that.

        try:
            compilation = self._start(path, data, inputs)
        except SourceError as error:
            return _refusal(error, data)
        found = full_check(compilation, ptxas)
        return found.outcome._replace(diagnostics=_placed(found.diagnostics, data))

    def _start(self, path: str, data: bytes, inputs: Inputs) -> Compilation:
        text = read_ir(data, self._runner)
        with self._lock:
            previous = self._recent.pop(path, None)
        compilation = Compilation(text, inputs, self._runner, previous)
        if len(text) > LARGE_SOURCE_BYTES:
            with self._lock:
                self._recent[path] = compilation
                if len(self._recent) > _REMEMBERED_SOURCES:
                    del self._recent[next(iter(self._recent))]
        return compilation


def _refusal(error: SourceError, data: bytes) -> Outcome:
    is_for_gpu = not isinstance(error, NotForGpuError)
    return Outcome({}, _placed(error.diagnostics, data), is_for_gpu=is_for_gpu)


def _placed(diagnostics: Iterable[Diagnostic], data: bytes) -> tuple[Diagnostic, ...]:
    """Bitcode has no lines to point at."""
    if is_bitcode(data):
        diagnostics = (d if d.path else d._replace(span=WHOLE_FILE, fixes=()) for d in diagnostics)
    return tuple(in_order(diagnostics))
