"""A source's diagnostics: at once from what is quick to know, or in full."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from ptxbuild.core.compiler.assembly import assembly_name
from ptxbuild.core.compiler.codegen import Generated
from ptxbuild.core.compiler.ptxas import Complaint, Ptxas
from ptxbuild.core.compiler.source_map import source_offsets
from ptxbuild.core.compiler.stages import Compilation
from ptxbuild.core.diagnostics import Diagnostic, SourceError, in_order
from ptxbuild.core.edits import Span
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import instruction_at
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.resources.examination import Examiner, Findings, Place


def quick_check(compilation: Compilation) -> list[Diagnostic]:
    """Syntax, verifier and rules. After an edit, it looks only at what changed."""
    return in_order(
        diagnostic
        for target in compilation.targets
        for diagnostic in compilation.validate(target, compilation.run_rules(target))
    )


def full_check(compilation: Compilation, ptxas: Ptxas | None) -> Findings:
    """The same, and where that leaves no error, the back end, ptxas and the budgets too."""
    found = []
    for target in compilation.targets:
        findings = compilation.run_rules(target)
        try:
            generated = compilation.generate(target)
        except SourceError as error:
            found.append(Findings(compilation.reconcile(findings, error.diagnostics)))
            continue
        places, settings = IrPlaces(compilation, generated), compilation.inputs.settings
        examiner = Examiner(settings, ptxas, compilation.runner)
        examined = examiner.examine(generated.text, generated.target, places)
        found += Findings(findings), examined.without_ignored(compilation.directives)
    return Findings.joined(found)


class IrPlaces:
    def __init__(self, compilation: Compilation, generated: Generated) -> None:
        self._compilation = compilation
        self._generated = generated

    def of_kernel(self, name: str) -> Place:
        symbol = self._symbols.get(name)
        return Place(self._compilation.module.name_span(symbol)) if symbol else Place()

    def of_complaints(self, complaints: Sequence[Complaint]) -> Iterator[Place]:
        module = self._compilation.module
        lines = {complaint.line for complaint in complaints if complaint.line is not None}
        traced = source_offsets(self._compilation, self._generated, lines) if lines else []
        offsets: dict[int | None, int | None] = dict(enumerate(traced))
        for complaint in complaints:
            if (offset := offsets.get(complaint.line)) is not None:
                yield Place(_span_at(module.written, offset))
            else:
                blamed = self._blamed_for(complaint)
                yield Place(module.name_span(blamed[0])) if blamed else Place()

    def _blamed_for(self, complaint: Complaint) -> Sequence[Entity]:
        evidence, line = list(complaint.names), complaint.line
        if line is not None:
            evidence += self._generated.text.split("\n", line + 1)[line : line + 1]
        words = set(re.split(r"[\s'(\[;,=]+", " ".join(evidence)))
        named = [symbol for name, symbol in self._symbols.items() if name in words]
        # Assembly at the top of the module is the only text that the source map does not cover.
        outline = self._compilation.module.outline
        return named or (outline.all(Kind.MODULE_ASM) if line is not None else [])

    @cached_property
    def _symbols(self) -> dict[str, Entity]:
        listed = self._compilation.module.outline.all(
            Kind.DEFINITION, Kind.VARIABLE, Kind.DECLARATION
        )
        return {assembly_name(each, self._generated.target.vendor): each for each in listed}


def _span_at(outline: Outline, offset: int) -> Span:
    entity = outline.entity_at(offset)
    start = outline.start(entity) if entity else 0
    if entity and (instruction := instruction_at(entity, offset - start)):
        return instruction.span.shifted(start)
    word = re.compile(r"[^\s(]*").match(outline.text, offset)
    return Span(offset, word.end() if word else offset)
