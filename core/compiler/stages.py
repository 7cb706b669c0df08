"""The stages that take one version of a source to its artifacts, in order."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from ptxbuild.core.compiler.backend_errors import BackendFailure
from ptxbuild.core.compiler.codegen import (
    Generated,
    GenerationError,
    UnitGenerator,
    generate_whole,
)
from ptxbuild.core.compiler.dividing import can_divide
from ptxbuild.core.compiler.intrinsic_names import find_unknown_intrinsics
from ptxbuild.core.compiler.jobs import Stage
from ptxbuild.core.compiler.libraries import Linked, link_libraries
from ptxbuild.core.compiler.module import Module
from ptxbuild.core.compiler.reconciling import reconcile
from ptxbuild.core.compiler.runner import Runner
from ptxbuild.core.compiler.units import Units
from ptxbuild.core.compiler.validity import find_invalid_ir
from ptxbuild.core.diagnostics import Diagnostic, Severity, SourceError
from ptxbuild.core.inputs import Inputs
from ptxbuild.core.ir.directives import read_directives
from ptxbuild.core.ptx.stitching import UnstitchableError
from ptxbuild.core.rules.rule import Context
from ptxbuild.core.rules.running import run_rules
from ptxbuild.core.targets.old_amdgpu import refuse_old_address_spaces
from ptxbuild.core.targets.ptx_version import choose_ptx_version
from ptxbuild.core.targets.resolve import resolve_targets
from ptxbuild.core.targets.target import Target, Vendor


class Compilation:
    """`previous` is an earlier version of the source, to take work over from.

    Reading it raises SourceError if it has no target, and `generate` if it has any error.
    """

    def __init__(
        self, text: str, inputs: Inputs, runner: Runner, previous: "Compilation | None" = None
    ) -> None:
        self.inputs = inputs
        self.runner = runner
        self._units: Units | None = previous._units if previous else None
        self._prepared: dict[Target, tuple[Target, Linked]] = {}
        self.generated: dict[Target, Generated] = {}  # What `generate` has returned so far.
        self._findings: dict[Target, list[Diagnostic]] = {}
        self.module: Module = Module(text, previous.module if previous else None)
        self.directives = read_directives(self.module.written.text)
        self.targets, self._own_ptx_version = resolve_targets(
            self.module.written, self.directives, inputs.settings
        )
        if self.targets[0].vendor is Vendor.AMD:
            refuse_old_address_spaces(self.module.written)

    def prepare(self, target: Target) -> tuple[Target, Linked]:
        """One of `targets` with its PTX version chosen, and what it needs of the libraries."""
        if target not in self._prepared:
            linked = link_libraries(self.module, target, self.inputs, self.runner)
            version = target.ptx_version
            if target.vendor is Vendor.NVIDIA and not version:
                outlines = list(filter(None, (self.module.outline, linked.outline)))
                version = choose_ptx_version(outlines, target, self._own_ptx_version)
            self._prepared[target] = target._replace(ptx_version=version), linked
        return self._prepared[target]

    def run_rules(self, target: Target, errors_only: bool = False) -> list[Diagnostic]:
        """What can be told from the IR and the libraries, without compiling."""
        if (known := self._findings.get(target)) is not None:
            return [each for each in known if each.severity is Severity.ERROR or not errors_only]
        prepared, linked = self.prepare(target)
        settings = self.inputs.settings
        places = (settings.command_line, self.directives.options, settings.options)
        context = Context(self.module, prepared, linked, any(each.triple for each in places))
        found = [
            *linked.errors,
            *find_unknown_intrinsics(self.module, self.runner),
            *self.unignored(run_rules(context, settings.rules, errors_only)),
        ]
        if not errors_only:
            self._findings[target] = found
        return found

    def validate(self, target: Target, findings: Sequence[Diagnostic]) -> list[Diagnostic]:
        """The findings, with what LLVM's parser and verifier have to say."""
        prepared, _ = self.prepare(target)
        functions = self.module.outline.definitions
        return self.reconcile(
            findings, find_invalid_ir(self.module, prepared, functions, self.runner)
        )

    def reconcile(
        self, findings: Sequence[Diagnostic], failures: Sequence[Diagnostic]
    ) -> list[Diagnostic]:
        return reconcile(findings, failures, self.module.written)

    def unignored(self, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        return [each for each in diagnostics if not self.directives.ignores(each)]

    def units(self, target: Target, linked: Linked) -> Units | None:
        """None where the module must be compiled whole."""
        outline = self.module.outline
        # The middle end and AMD's back end both look across functions.
        if target.vendor is Vendor.AMD or target.optimize_ir:
            return None
        if can_divide(outline, linked):
            known = self._units
            if known and known.outline is outline and known.linked == linked.names:
                return known
            with suppress(UnstitchableError):
                self._units = Units(outline, linked.names, self._units)
                return self._units
        return None

    def generate(self, target: Target) -> Generated:
        if errors := self.run_rules(target, errors_only=True):
            raise SourceError(*self.validate(target, errors))
        if target not in self.generated:
            may_raise_version = not target.ptx_version
            self.generated[target] = self._generate(*self.prepare(target), may_raise_version)
        return self.generated[target]

    def _generate(self, target: Target, linked: Linked, may_raise_version: bool) -> Generated:
        failure = BackendFailure(self.module, target, linked.text, self.runner)
        try:
            return self._in_units_or_whole(target, linked, failure)
        except GenerationError as error:
            cause, suspects = error.cause, error.suspects
        if cause.stage is not Stage.LIMIT:
            if invalid := find_invalid_ir(self.module, target, suspects, self.runner):
                raise SourceError(*invalid)
            # The table cannot know every construct. LLVM has the last word on the rest.
            if may_raise_version and (version := failure.ptx_version_that_works(suspects)):
                return self._generate(target._replace(ptx_version=version), linked, True)
        raise SourceError(*failure.diagnostics(suspects, cause))

    def _in_units_or_whole(
        self, target: Target, linked: Linked, failure: BackendFailure
    ) -> Generated:
        if units := self.units(target, linked):
            try:
                return UnitGenerator(self.module, units, target, linked, self.runner).generate()
            except UnstitchableError:
                pass
            except GenerationError as error:
                if error.cause.stage is Stage.LIMIT:
                    raise
                # Only a failure of the user's own text counts, not one of our dividing it.
                if cause := failure.reproduce(error.suspects):
                    raise GenerationError(cause, error.suspects) from None
        return generate_whole(self.module, target, linked, self.runner)
