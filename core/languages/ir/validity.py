"""Turns the refusals of LLVM's parser and verifier into diagnostics for each broken function."""

from collections.abc import Sequence

from ptxbuild.core.base.diagnostics import Diagnostic, interrupted
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.module import Module
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.stubs import with_body
from ptxbuild.core.languages.ir.parsing import Mistake, Parser
from ptxbuild.core.languages.ir.probing import Prober, stand_in
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.llvm.jobs import FailureKind, Verify
from ptxbuild.core.tools.runner import Runner

MAX_SYNTAX_ERRORS = 100


def find_invalid_ir(
    module: Module, target: Target, suspects: Sequence[Entity], runner: Runner
) -> list[Diagnostic]:
    """What LLVM refuses outside bodies, and in those suspects not found valid before."""
    validity = (module.epoch, target.triple, target.short_pointers)
    if not module.outline.holds("blockaddress"):  # That names the blocks of other functions.
        unchecked = [each for each in suspects if validity not in _valid_under(each)]
        if suspects and not unchecked:
            return []
        suspects = unchecked
    found: list[Diagnostic] = []
    replaced: dict[Entity, str] = {}
    prober = Prober(module, target, runner, Verify, replaced)
    parser = Parser(module.outline, target, runner)
    while len(found) < MAX_SYNTAX_ERRORS:
        variant = prober.variant(suspects)
        error = runner.failure(Verify(variant.text, target))
        # Stand-ins for anything but bodies can upset the verifier by themselves.
        is_faithful = all(text.startswith("define") for text in replaced.values())
        intact = [function for function in suspects if function not in replaced]
        if error is None:
            for function in intact if is_faithful else ():
                _valid_under(function)[:] = [validity]
            break
        if error.kind is FailureKind.LIMIT:
            return [*found, interrupted(error.reason)]
        # Their messages draw on the reference, which a build that succeeds must not wait for.
        from ptxbuild.core.languages.ir.syntax_errors import syntax_error
        from ptxbuild.core.languages.ir.verifier_errors import verifier_errors

        if error.kind is not FailureKind.PARSE:
            for culprit in prober.narrow(intact, error) if is_faithful else ():
                found += verifier_errors(module, prober, culprit)
            break
        mistake = _blame_open_body(module.outline, replaced, parser.mistake(error, variant))
        found.append(syntax_error(module, mistake))
        entity = mistake.entity
        if entity is None or entity in replaced:
            break
        if 0 < entity.body_start < mistake.offset - module.outline.start(entity):
            if not entity.is_unclosed:
                further = parser.further(mistake, entity, prober.variant([entity]))
                found += (syntax_error(module, each) for each in further)
            text: str | None = with_body(entity)
        else:
            text = "" if "redefinition" in mistake.message else stand_in(entity)
        if text is None:
            break
        replaced[entity] = text
    return list(dict.fromkeys(found))[:MAX_SYNTAX_ERRORS]


@fact
def _valid_under(_function: Entity) -> list[object]:
    """The surroundings and the target with which LLVM last took the function, if it has."""
    return []


def _blame_open_body(outline: Outline, replaced: dict[Entity, str], mistake: Mistake) -> Mistake:
    """The mistake, or the lost brace behind it. LLVM sees that only after the function."""
    for function in outline.definitions:
        end = outline.span(function).end
        if function.is_unclosed and end <= mistake.offset and function not in replaced:
            last_line = outline.start(function) + function.text.rfind("\n") + 1
            message = f"`{function.name}` has no closing brace after this line"
            return Mistake(function, last_line, message)
    return mistake
