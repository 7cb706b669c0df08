"""One version of a header, compiled through a source that includes it."""

import os
import re
from collections.abc import Sequence

from ptxbuild.core.artifacts.omissions import NOT_CHECKED
from ptxbuild.core.base.diagnostics import Diagnostic, Severity, SourceError, refuse_nul_bytes
from ptxbuild.core.config.directives import Directives, read_directives
from ptxbuild.core.config.inputs import TextFile
from ptxbuild.core.config.options import Options
from ptxbuild.core.languages.compilation import HeaderUse
from ptxbuild.core.languages.cuda.compilation import CudaCompilation
from ptxbuild.core.targets.target import Target

_UNUSED_FUNCTION = re.compile(r"function .* was declared but never referenced")


class HeaderCompilation(CudaCompilation):
    """The includer's code, with all results placed in the header."""

    _use = HeaderUse.UNREAD  # The last that is known, of this version or an earlier one.

    def follow(self, previous: CudaCompilation) -> None:
        super().follow(previous)
        if (
            isinstance(previous, HeaderCompilation)
            and previous._main_file.path == self._main_file.path
        ):
            self._use = previous._use

    def header_use(self) -> HeaderUse:
        """What the includer makes of it. An edit in a kernel is taken to leave that as it was."""
        if self._use < HeaderUse.INLINED or not self.part(self.targets[0], self.edited_lines):
            self._use = self._use_by_whole()
        return self._use

    def _use_by_whole(self) -> HeaderUse:
        first = self.targets[0]
        try:
            self._first_source_map()
        except SourceError as error:
            if any(not each.path and each.span.end for each in error.diagnostics):
                return HeaderUse.COMPILED
        read = [path for each in self._runs.finished for path in each.search.read]
        if read and not any(map(self._files.is_shown, read)):
            return HeaderUse.UNREAD
        if first not in self.artifacts:
            return HeaderUse.OBSTRUCTED
        functions = self._source_map(first).functions
        if any(each.line is not None for each in functions):
            return HeaderUse.COMPILED
        return HeaderUse.INLINED if functions else HeaderUse.READ

    def _relevant(self, diagnostics: Sequence[Diagnostic], target: Target) -> Sequence[Diagnostic]:
        """What concerns the header and those that it includes. The rest is the includer's."""
        own = list(filter(self._concerns_header, diagnostics))
        errors = [each for each in diagnostics if each.severity is Severity.ERROR]
        if errors and target not in self.artifacts and not set(errors) & set(own):
            name = os.path.basename(self._main_file.path)
            message = f"{errors[0].message}; so this header is not fully checked through {name}"
            own.append(
                errors[0]._replace(rule=NOT_CHECKED, message=message, severity=Severity.HINT)
            )
        return own

    def _concerns_header(self, diagnostic: Diagnostic) -> bool:
        if self.source.includer is None:  # The functions are there for includers to use.
            return not _UNUSED_FUNCTION.match(diagnostic.message)
        return not diagnostic.path or self.include_line(diagnostic.path) is not None

    def _find_main_file(self) -> TextFile:
        """The includer, or else a wrapper, since a compiler treats its main file differently."""
        path = self.source.path
        return self.source.includer or TextFile(
            f"{path}.cu", f'#include "{os.path.basename(path)}"\n'
        )

    def _read_directives(self) -> Directives:
        """The includer's options, if there is one."""
        if (includer := self.source.includer) is None:
            return super()._read_directives()
        refuse_nul_bytes(self.source.text)
        try:
            options = read_directives(includer.text, "//").options
        except SourceError:  # That is the includer's to report.
            options = Options()
        return Directives(options, None, [])
