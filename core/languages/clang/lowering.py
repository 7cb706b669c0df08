"""One source for one target, as the IR that clang makes of it."""

import os
import threading
from typing import TYPE_CHECKING

from ptxbuild.core.artifacts.results import Build, Headers
from ptxbuild.core.base.diagnostics import Diagnostic, Severity, SourceError, interrupted
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.config.options import Options
from ptxbuild.core.languages.clang.placing import placed_message
from ptxbuild.core.languages.clang.translations import Translation, Translator
from ptxbuild.core.languages.cpp.shown_files import ShownFiles
from ptxbuild.core.languages.ir.frontend import IrFrontend
from ptxbuild.core.runtime.programs import ProgramStoppedError
from ptxbuild.core.tools.clang.clang import Job
from ptxbuild.core.tools.nvcc.paths import is_in_project

if TYPE_CHECKING:
    from ptxbuild.core.languages.clang.origins import Origins
    from ptxbuild.core.languages.ir.compilation import IrCompilation


class Lowering:
    """Runs clang when the IR is first wanted. Threads may share it."""

    def __init__(self, source: Source, job: Job, translator: Translator, ir: IrFrontend) -> None:
        self.files = ShownFiles(source.path, source.text, translator.roots, source.open_texts)
        self.last_module: IrCompilation | None = None  # An earlier version's, until we have ours.
        self._source = source
        self._job = job
        self._translator = translator
        self._ir_frontend = ir
        self._module: IrCompilation | None = None
        self._origins: Origins | None = None
        self._runs: dict[bool, Translation | Diagnostic] = {}  # By whether it has lines.
        self._locks = {False: threading.RLock(), True: threading.RLock()}

    def recall(self) -> Build | None:
        """The build, if this machine's cache has both the IR and its code."""
        if (translation := self._translator.recall(self._job)) is None:
            return None
        self._runs[False] = translation
        return self._ir_frontend.recall(self._ir_source())

    def download(self) -> Build | None:
        """The build, if the shared cache has the code for the IR. Raises SourceError."""
        return self.recall() or self._ir_frontend.download(self._ir_source())

    def module(self) -> "IrCompilation":
        """The IR, whose only target is ours. Raises SourceError, placed in the source."""
        from ptxbuild.core.languages.ir.compilation import IrCompilation  # Not for a warm build.

        with self._locks[False]:
            if self._module is None:
                module = IrCompilation(self._ir_source(), self._ir_frontend, self.last_module)
                self._module = self.last_module = module
        return self._module

    def origins(self) -> "Origins":
        """The way back from the IR, for which clang runs again. Raises SourceError."""
        from ptxbuild.core.languages.clang.origins import Origins  # Not for a plain build.

        with self._locks[True]:
            if self._origins is None:
                with_lines = self.translation(has_lines=True).ir or ""
                self._origins = Origins(self.module().steps.module.written, with_lines, self.files)
        return self._origins

    def translation(self, has_lines: bool = False) -> Translation:
        """Raises SourceError if clang was stopped."""
        with self._locks[has_lines]:
            if has_lines not in self._runs:
                try:
                    job = self._job._replace(has_lines=has_lines)
                    self._runs[has_lines] = self._translator.translate(job)
                except (ProgramStoppedError, OSError) as error:
                    self._runs[has_lines] = interrupted(error)
        if isinstance(result := self._runs[has_lines], Diagnostic):
            raise SourceError(result)
        return result

    def warnings(self, severity: Severity) -> list[Diagnostic]:
        try:
            found = (each for each in self.translation().messages if not each.is_error)
        except SourceError:
            return []
        return [placed_message(each, self.files)._replace(severity=severity) for each in found]

    def findings(self) -> list[Diagnostic]:
        """What the rules say of the IR, if there is any, placed in the source."""
        try:
            steps = self.module().steps
            return [self.origins().diagnostic(each) for each in steps.findings(steps.targets[0])]
        except SourceError:
            return []

    @property
    def is_fresh(self) -> bool:
        """Whether clang has run."""
        return isinstance(run := self._runs.get(False), Translation) and run.is_fresh

    @property
    def headers(self) -> Headers:
        """Those that clang has read so far, and the libraries that it may have linked."""
        if not isinstance(run := self._runs.get(False), Translation):
            return Headers()
        absolute, include = self.files.roots.absolute, self._job.settings.folders
        own = [each for each in run.search.read if is_in_project(each) or each.startswith(include)]
        for message in run.messages if run.ir is None else ():  # A run that fails lists none.
            path = message.remarks[0].path
            if name := message.missing_header:
                own += (os.path.join(each, name) for each in (os.path.dirname(path), *include))
            own += [path] if path else []
        read = (*map(absolute, run.search.read), *self._translator.clang.platform.libraries)
        return Headers(read, tuple(map(absolute, own)), frozenset(run.search.names))

    def _ir_source(self) -> Source:
        ir, messages, *_ = self.translation()
        if ir is None:
            raise SourceError(*(placed_message(e, self.files) for e in messages if e.is_error))
        target = self._job.target
        options = Options(
            arch=(target.arch,), ptx_version=target.ptx_version or None, opt_level=target.opt_level
        )
        return Source(self._source.path, ir, self._source.inputs.with_only(options))
