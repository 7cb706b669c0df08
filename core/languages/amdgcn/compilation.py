"""A source that is AMD's assembly already, and so is its own artifact."""

import re
from collections.abc import Collection, Iterator, Sequence

from ptxbuild.core.amdgcn.header import STATED_TARGET
from ptxbuild.core.artifacts.artifact import Artifact
from ptxbuild.core.base.diagnostics import Diagnostic, Place, SourceError, Spot, refuse_nul_bytes
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.source import Lines
from ptxbuild.core.config.directives import Directives, chosen_archs, read_directives
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.config.options import InvalidOptionError, parse_arch
from ptxbuild.core.languages.compilation import Compilation, Frontend
from ptxbuild.core.targets import amdgpu
from ptxbuild.core.targets.target import Target, Vendor

_NO_ARCH = (
    "this file has no `.amdgcn_target`; pass --arch, set `arch` in the settings,"
    " or add a comment such as `; ptxbuild: arch=gfx90a`"
)


class AmdgcnFrontend(Frontend):
    def read(self, source: Source, previous: Compilation | None = None) -> Compilation:
        return AmdgcnCompilation(source, self)


class AmdgcnCompilation(Compilation):
    """Assembly, for the GPU that it names. Unlike PTX, it runs on no other."""

    def __init__(self, source: Source, frontend: Frontend) -> None:
        refuse_nul_bytes(source.text)
        directives = read_directives(source.text, ";")
        super().__init__(source, frontend, directives, _targets(source, directives))

    def _generate(self, target: Target) -> Artifact:
        written = self.source.text
        # Newer releases of LLVM spell the triple in a way that ours would refuse.
        respelt = f'\t.amdgcn_target "{target.triple}--{target.arch}"'
        text = STATED_TARGET.sub(lambda _: respelt, written)
        text = "\n".join(line.rstrip(" \t") for line in text.split("\n"))  # As LLVM writes it.
        return Artifact(text, target, lambda: _AmdgcnSourceMap(Lines(written)))


def _targets(source: Source, directives: Directives) -> list[Target]:
    if stated := STATED_TARGET.search(source.text):
        try:
            arch = parse_arch(stated[2])
        except InvalidOptionError as error:
            span = Span(*stated.span(2))
            raise SourceError(Diagnostic("invalid-target", str(error), span)) from None
        return [Target(amdgpu.split_triple(stated[1])[0], arch)]
    if archs := chosen_archs(Vendor.AMD, source.settings, directives):
        return [Target(amdgpu.KERNEL_TRIPLE, arch) for arch in archs]
    raise SourceError(Diagnostic("invalid-target", _NO_ARCH))


class _AmdgcnSourceMap:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines

    def lines(self, source: Lines, only: Collection[int] | None = None) -> list[int | None]:
        return list(range(len(source.starts)))

    def places(self, spots: Sequence[Spot]) -> Iterator[Place]:
        for line, names, _ in spots:
            if line is None:
                labels = (re.search(f"(?m)^{re.escape(n)}(?=:)", self._lines.text) for n in names)
                yield next((Place(Span(*each.span())) for each in labels if each), Place())
            else:
                yield Place(self._lines.span_of(min(line, len(self._lines.starts) - 1)))
