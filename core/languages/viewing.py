"""Gathers from a compilation what each view of its artifact needs."""

from collections.abc import Sequence

from ptxbuild.core.artifacts.views.view import View, ViewKind
from ptxbuild.core.artifacts.views.viewer import Viewer
from ptxbuild.core.base.source import Lines, is_bitcode
from ptxbuild.core.languages.compilation import Compilation, Frontend
from ptxbuild.core.targets.target import Target


def make_view(
    compilation: Compilation,
    frontend: Frontend,
    target: Target,
    kind: ViewKind,
    names: Sequence[str],
    lines: Lines | None,
) -> View:
    source = compilation.source
    lines = None if is_bitcode(source.content) else lines or Lines(source.text)
    if lines and not names and kind is not ViewKind.IR:
        compilation.preview(target, lines)  # It makes the code and its whole map side by side.
    artifact = compilation.generate(target)
    viewer = Viewer(artifact, lines, names)
    match kind:
        case ViewKind.PTX:
            return viewer.code()
        case ViewKind.CFG:
            return viewer.graph()
        case ViewKind.SASS:
            options = frontend.ptxas_options(artifact.text, target.arch, source.settings)
            return viewer.sass(options, frontend.runner)
        case ViewKind.IR:
            return viewer.ir(compilation.back_end_ir(target))
