"""The steps within the stages for IR, each named after what it gives. Each needs those before it.

1. `module`: the text, outlined and upgraded to LLVM 22
2. `targets`: the GPUs that it is for
3. `linked`: a target with its PTX version, and what the module needs of the libraries
4. `findings`: what the rules say
5. `validated`: the same with what LLVM's parser and verifier say. A build needs it only to fail.
6. `units`: the functions as parts that can be compiled alone
7. `code`: the PTX or assembly
"""

from collections.abc import Mapping, Sequence
from functools import partial

from ptxbuild.core.base.diagnostics import Diagnostic, Severity, SourceError
from ptxbuild.core.base.stitching import UnstitchableError
from ptxbuild.core.config.directives import read_directives
from ptxbuild.core.config.inputs import Inputs
from ptxbuild.core.ir.linked import Linked
from ptxbuild.core.ir.module import Module
from ptxbuild.core.languages.ir.backend_errors import BackendFailure
from ptxbuild.core.languages.ir.codegen import (
    Generated,
    GenerationError,
    UnitGenerator,
    generate_whole,
)
from ptxbuild.core.languages.ir.dividing import can_divide, coupling_of, has_many_tiny_functions
from ptxbuild.core.languages.ir.intrinsic_names import find_unknown_intrinsics
from ptxbuild.core.languages.ir.libraries import link_libraries
from ptxbuild.core.languages.ir.ptx_version import choose_ptx_version
from ptxbuild.core.languages.ir.reconciling import reconcile
from ptxbuild.core.languages.ir.targets import resolve_targets
from ptxbuild.core.languages.ir.units import Units
from ptxbuild.core.languages.ir.validity import find_invalid_ir
from ptxbuild.core.rules.ir_context import Context
from ptxbuild.core.rules.ir_running import run_rules
from ptxbuild.core.runtime.once import OnceEach
from ptxbuild.core.targets.target import Target, Vendor
from ptxbuild.core.tools.llvm.jobs import FailureKind
from ptxbuild.core.tools.runner import Runner


class Steps:
    """The steps for one version of a text. Raises SourceError without a target."""

    def __init__(
        self, text: str, inputs: Inputs, runner: Runner, previous: "Steps | None" = None
    ) -> None:
        self.inputs = inputs
        self.runner = runner
        self._linked: dict[Target, tuple[Target, Linked]] = {}
        self._findings: dict[Target, list[Diagnostic]] = {}
        self._is_first = previous is None
        self._divided = OnceEach[Target, Units | None]()
        self.module: Module = Module(text, previous.module if previous else None)
        written = self.module.written
        self.directives = read_directives(written.text if written.holds("ptxbuild:") else "", ";")
        self.targets, self._own_ptx_version = resolve_targets(
            written, self.directives, inputs.settings
        )
        is_same_vendor = previous and previous.targets[0].vendor is self.targets[0].vendor
        self._units: Units | None = previous._units if previous and is_same_vendor else None
        self._parts: dict[str, Mapping[str, object]] = {  # Of the newest code, by architecture.
            each.arch: previous._parts.get(each.arch, {}) if previous else {}
            for each in self.targets
        }

    def linked(self, target: Target) -> tuple[Target, Linked]:
        """One of `targets` with its PTX version chosen, and what it needs of the libraries."""
        if target not in self._linked:
            linked = link_libraries(self.module, target, self.inputs, self.runner)
            version = target.ptx_version
            if target.vendor is Vendor.NVIDIA and not version:
                outlines = list(filter(None, (self.module.outline, linked.outline)))
                version = choose_ptx_version(outlines, target, self._own_ptx_version)
            self._linked[target] = target._replace(ptx_version=version), linked
        return self._linked[target]

    def findings(self, target: Target, errors_only: bool = False) -> list[Diagnostic]:
        """What can be told from the IR and the libraries, without compiling."""
        if (known := self._findings.get(target)) is not None:
            return [each for each in known if each.severity is Severity.ERROR or not errors_only]
        prepared, linked = self.linked(target)
        settings = self.inputs.settings
        places = (settings.command_line, self.directives.options, settings.options)
        context = Context(self.module, prepared, linked, any(each.triple for each in places))
        found = [*linked.errors, *find_unknown_intrinsics(self.module, self.runner)]
        found += self.directives.unignored(run_rules(context, settings.rules, errors_only))
        if not errors_only:
            self._findings[target] = found
        return found

    def validated(self, target: Target, findings: Sequence[Diagnostic]) -> list[Diagnostic]:
        """The findings, with what LLVM's parser and verifier have to say."""
        prepared, _ = self.linked(target)
        functions = self.module.outline.definitions
        failures = find_invalid_ir(self.module, prepared, functions, self.runner)
        return reconcile(findings, failures, self.module.written)

    def units(self, target: Target, linked: Linked) -> Units | None:
        """The module's functions as units. None where it must be compiled whole."""
        return self._divided[target].get(partial(self._divide, target, linked))

    def _divide(self, target: Target, linked: Linked) -> Units | None:
        outline = self.module.outline
        if target.optimize_ir or not can_divide(outline, linked, target):
            return None
        known = self._units
        if not (known and known.outline is outline and known.coupling.linked == linked):
            try:
                coupling = coupling_of(outline, linked, target)
                known = self._units = Units(outline, linked.names, coupling, known)
            except UnstitchableError:
                return None
        return known

    def code(self, target: Target) -> Generated:
        """The PTX or assembly. Raises SourceError for any error, a rule's too."""
        if errors := self.findings(target, errors_only=True):
            raise SourceError(*self.validated(target, errors))
        return self._generate(*self.linked(target), may_raise_version=not target.ptx_version)

    def _generate(self, target: Target, linked: Linked, may_raise_version: bool) -> Generated:
        failure = BackendFailure(self.module, target, linked.text, self.runner)
        try:
            return self._in_units_or_whole(target, linked, failure)
        except GenerationError as error:
            cause, suspects = error.cause, error.suspects
        if cause.kind is not FailureKind.LIMIT:
            if invalid := find_invalid_ir(self.module, target, suspects, self.runner):
                raise SourceError(*invalid)
            # The table cannot know every construct. LLVM has the last word on the rest.
            if may_raise_version and (version := failure.ptx_version_that_works(suspects)):
                return self._generate(target._replace(ptx_version=version), linked, True)
        raise SourceError(*failure.diagnostics(suspects, cause))

    def _in_units_or_whole(
        self, target: Target, linked: Linked, failure: BackendFailure
    ) -> Generated:
        # Between versions most of that cost is saved, so only the first is compiled whole.
        is_quicker_whole = self._is_first and has_many_tiny_functions(self.module.outline)
        if not is_quicker_whole and (units := self.units(target, linked)):
            try:
                generator = UnitGenerator(self.module, units, target, linked, self.runner)
                generated = generator.generate(self._parts[target.arch])
                self._parts[target.arch] = generated.parts
                return generated
            except UnstitchableError:
                pass
            except GenerationError as error:
                if error.cause.kind is FailureKind.LIMIT:
                    raise
                # Only a failure of the user's own text counts, not one of our dividing it.
                if cause := failure.reproduce(error.suspects):
                    raise GenerationError(cause, error.suspects) from None
        return generate_whole(self.module, target, linked, self.runner)
