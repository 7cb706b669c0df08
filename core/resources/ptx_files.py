"""Checks a source that is PTX already."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise

from ptxbuild.core.compiler.ptxas import Complaint, Ptxas
from ptxbuild.core.compiler.runner import Runner
from ptxbuild.core.diagnostics import Diagnostic, SourceError, refuse_nul_bytes
from ptxbuild.core.edits import Span
from ptxbuild.core.ir.directives import read_directives
from ptxbuild.core.options import InvalidOptionError, parse_arch
from ptxbuild.core.project import FileSettings
from ptxbuild.core.ptx.outline import PtxOutline
from ptxbuild.core.ptx.tokens import Kind, tokenize
from ptxbuild.core.resources.examination import Examiner, Findings, Place
from ptxbuild.core.resources.omissions import Gap
from ptxbuild.core.source import Lines
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import Target

_HEADER_TOKENS = 16


def check_ptx(text: str, settings: FileSettings, ptxas: Ptxas | None, runner: Runner) -> Findings:
    """For the GPU that it names, unless the command line or its comment asks for newer ones."""
    try:
        refuse_nul_bytes(text)
        directives = read_directives(text, has_c_comments=True)
        own = stated_target(text)
    except SourceError as error:
        return Findings(error.diagnostics)
    asked = settings.command_line.over(directives.options).arch or ()
    archs = [arch for arch in asked if _runs_on(own.arch, arch)] or [own.arch]
    places, examiner = _PtxPlaces(text), Examiner(settings, ptxas, runner)
    found = [examiner.examine(text, own._replace(arch=arch), places) for arch in archs]
    joined = Findings.joined(found)
    if all(any(omission.gap is Gap.ASSEMBLY for omission in each.omissions) for each in found):
        omissions = [examiner.omission(Gap.EVERYTHING, each.reason) for each in joined.omissions]
        joined = joined._replace(omissions=omissions)
    return joined.without_ignored(directives)


def stated_target(ptx: str) -> Target:
    """Raises SourceError for an unknown GPU. What is left unsaid is for ptxas to complain of."""
    code = (token for token in tokenize(ptx) if token.kind is not Kind.COMMENT)
    header = islice(code, _HEADER_TOKENS)
    stated = {first.text: second for first, second in pairwise(header)}
    arch, version, address_size = map(stated.get, (".target", ".version", ".address_size"))
    is_32_bit = address_size and address_size.text == "32"
    target = Target("nvptx-nvidia-cuda" if is_32_bit else nvptx.DEFAULT_TRIPLE, nvptx.DEFAULT_ARCH)
    if version and re.fullmatch(r"\d{1,2}\.\d", version.text):
        target = target._replace(ptx_version=int(version.text.replace(".", "")))
    if arch and arch.text.startswith(("sm_", "compute_")):
        try:
            return target._replace(arch=parse_arch(arch.text.replace("compute_", "sm_")))
        except InvalidOptionError as error:
            span = Span(arch.start, arch.end)
            raise SourceError(Diagnostic("invalid-target", str(error), span)) from None
    return target


def _runs_on(own: str, arch: str) -> bool:
    is_portable = own[-1].isdigit() and arch in nvptx.ARCHITECTURES
    return arch == own or (is_portable and nvptx.generation(own) <= nvptx.generation(arch))


class _PtxPlaces:
    def __init__(self, text: str) -> None:
        self._lines = Lines(text)

    @cached_property
    def _outline(self) -> PtxOutline:
        return PtxOutline(self._lines.text)

    def of_kernel(self, name: str) -> Place:
        declaration = self._outline.globals.get(name)
        return Place(declaration.name_span) if declaration else Place()

    def of_complaints(self, complaints: Sequence[Complaint]) -> Iterator[Place]:
        for complaint in complaints:
            if complaint.line is None:
                declared = (name for name in complaint.names if name in self._outline.globals)
                yield self.of_kernel(next(declared, ""))
            else:
                yield Place(self._lines.span_of(min(complaint.line, len(self._lines.starts) - 1)))
