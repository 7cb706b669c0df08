"""A source that is PTX already, and so is its own artifact."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from ptxbuild.core.artifacts.artifact import Artifact
from ptxbuild.core.artifacts.omissions import Gap
from ptxbuild.core.artifacts.results import Check
from ptxbuild.core.base.diagnostics import (
    Diagnostic,
    Place,
    SourceError,
    Spot,
    in_order,
    refuse_nul_bytes,
)
from ptxbuild.core.base.source import Lines
from ptxbuild.core.config.directives import read_directives
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.config.options import InvalidOptionError, parse_arch
from ptxbuild.core.languages.compilation import Compilation, Frontend
from ptxbuild.core.languages.ptx.mistakes import RULE, Mistake, find_mistakes
from ptxbuild.core.languages.ptx.reconciling import PTXAS_ERROR, reconcile
from ptxbuild.core.ptx.header import read_header
from ptxbuild.core.ptx.outline import PtxOutline
from ptxbuild.core.rules.catalog import severity_of
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import Target


class PtxFrontend(Frontend):
    def read(self, source: Source, previous: Compilation | None = None) -> Compilation:
        return PtxCompilation(source, self)


class PtxCompilation(Compilation):
    """PTX, for the GPU that it names unless the command line or its comment asks for newer ones."""

    def __init__(self, source: Source, frontend: Frontend) -> None:
        text = source.text
        refuse_nul_bytes(text)
        directives, own = read_directives(text, "//"), _stated_target(text)
        asked = source.settings.command_line.over(directives.options).arch or ()
        targets = [own._replace(arch=arch) for arch in asked if _runs_on(own.arch, arch)]
        super().__init__(source, frontend, directives, targets or [own])

    def _joined(self, by_target: Sequence[Check]) -> Check:
        """Adds our own findings, unless ptxas has taken the text."""
        joined = Check.joined(by_target)
        is_unread = all(any(e.gap is Gap.ASSEMBLY for e in each.omissions) for each in by_target)
        is_refused = any(each.rule == PTXAS_ERROR for each in joined.diagnostics)
        mistakes = self._mistakes() if is_unread or is_refused else []
        others = [each for each in joined.omissions if each.gap is not Gap.THREADS]
        if mistakes:
            found = reconcile(self.source.text, mistakes, joined.diagnostics)
            return joined._replace(diagnostics=in_order(found), omissions=others)
        if not is_unread:
            return joined
        # Known names are too little to call the file checked, even in part.
        return joined._replace(omissions=[e._replace(gap=Gap.EVERYTHING) for e in others])

    def _mistakes(self) -> list[Mistake]:
        """Those that no setting or comment silences, be it meant for us or for ptxas."""
        if (severity := severity_of(RULE, self.source.settings.rules)) is None:
            return []
        ignores = self.directives.ignores
        return [
            Mistake(each._replace(severity=severity), is_unfinished_line)
            for each, is_unfinished_line in find_mistakes(self.source.text)
            if not (ignores(each) or ignores(each._replace(rule=PTXAS_ERROR)))
        ]

    def _generate(self, target: Target) -> Artifact:
        text = self.source.text
        return Artifact(text, target, lambda: _PtxSourceMap(text))


def _stated_target(ptx: str) -> Target:
    """The target in the header. Raises SourceError for an unknown GPU; ptxas checks the rest."""
    header = read_header(ptx)
    try:
        arch = parse_arch(header.arch) if header.arch else nvptx.DEFAULT_ARCH
    except InvalidOptionError as error:
        raise SourceError(Diagnostic("invalid-target", str(error), header.arch_span)) from None
    triple = "nvptx-nvidia-cuda" if header.is_32_bit else nvptx.DEFAULT_TRIPLE
    return Target(triple, arch, header.version)


def _runs_on(own: str, arch: str) -> bool:
    is_portable = own[-1].isdigit() and arch in nvptx.ARCHITECTURES
    return arch == own or (is_portable and nvptx.generation(own) <= nvptx.generation(arch))


class _PtxSourceMap:
    def __init__(self, text: str) -> None:
        self._lines = Lines(text)

    @cached_property
    def _outline(self) -> PtxOutline:
        return PtxOutline(self._lines.text)

    def lines(self, source: Lines, only: Collection[int] | None = None) -> list[int | None]:
        return list(range(len(source.starts)))

    def places(self, spots: Sequence[Spot]) -> Iterator[Place]:
        for line, names, _ in spots:
            if line is None:
                declared = filter(None, map(self._outline.globals.get, names))
                yield next((Place(each.name_span) for each in declared), Place())
            else:
                yield Place(self._lines.span_of(min(line, len(self._lines.starts) - 1)))
