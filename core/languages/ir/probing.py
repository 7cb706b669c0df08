"""Finds what LLVM fails on, by putting harmless stand-ins for more and more of a module."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from ptxbuild.core.base.edits import Edit, Rewrite
from ptxbuild.core.ir.entity import Entity, Kind, normal_form
from ptxbuild.core.ir.instructions import TERMINATORS, Instruction, instructions
from ptxbuild.core.ir.metadata import listed_nodes
from ptxbuild.core.ir.module import Module
from ptxbuild.core.ir.stubs import with_body
from ptxbuild.core.ir.symbols import variable
from ptxbuild.core.ir.tokens import bare, canonical
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.llvm.jobs import FailureKind, Job, JobError, ListResultTypes
from ptxbuild.core.tools.runner import Runner

MAX_CULPRITS = 20
HANDLE_FAULT = "operating on handle"

_ANYWHERE = "ptr addrspace(1) inttoptr (i64 256 to ptr addrspace(1))"
_USUAL_SPACES = (0, 1, 3, 4)
_EXOTIC = TERMINATORS - {"br", "ret", "switch", "unreachable"}
_STRUCTURAL = TERMINATORS | {"phi", "landingpad"}

Replacements = Mapping[Entity, str]


class Culprit(NamedTuple):
    """A failure of LLVM, and the smallest part of the module that is known to cause it."""

    error: JobError
    functions: Sequence[Entity]  # The bodies with which it fails.
    entity: Entity | None = None
    instruction: Instruction | None = None
    isolation: Replacements | None = None  # Leaves only the instruction, and what it needs to fail.


def stand_in(entity: Entity) -> str | None:
    """Text that defines the same name and cannot be at fault. None if there is no such text."""
    match entity.kind:
        case Kind.DEFINITION | Kind.DECLARATION | Kind.ALIAS if entity.name:
            return f"declare void {entity.name}()"
        case Kind.VARIABLE if declared := variable(entity):
            space = declared.space if declared.space in _USUAL_SPACES else 1
            external = f"{entity.name} = external addrspace({space}) global i8"
            return "" if entity.name.startswith("@llvm.") else external
        case Kind.METADATA:
            return f"{entity.name} = !{{null}}"
        case Kind.ATTRIBUTES:
            return f"attributes {entity.name} = {{ nounwind }}"
        case Kind.NAMED_METADATA | Kind.MODULE_ASM:
            return ""
    return None


class Prober:
    """Runs one kind of job on variants of a module, in which stubs replace most bodies."""

    def __init__(
        self,
        module: Module,
        target: Target,
        runner: Runner,
        make_job: Callable[[str, Target], Job],
        replaced: Replacements,
    ) -> None:
        self._module = module
        self._target = target
        self._runner = runner
        self._make_job = make_job
        self._replaced = replaced

    def variant(self, functions: Sequence[Entity], more: Replacements | None = None) -> Rewrite:
        """The module with the bodies of `functions` and no others."""
        real = set(functions)
        others = (each for each in self._module.outline.definitions if each not in real)
        stubs = {function: with_body(function) for function in others if function.body_start}
        return self._module.for_llvm(self._target, {**stubs, **self._replaced, **(more or {})})

    def failure(
        self,
        functions: Sequence[Entity],
        more: Replacements | None = None,
        target: Target | None = None,
    ) -> JobError | None:
        text = self.variant(functions, more).text
        return self._runner.failure(self._make_job(text, target or self._target))

    def narrow(self, functions: Sequence[Entity], error: JobError) -> list[Culprit]:
        """Each function that fails alone. One culprit without functions if no body is needed."""
        if error.kind is FailureKind.LIMIT:
            return [Culprit(error, functions)]
        if outside := self.failure(()) if functions else error:
            return [Culprit(outside, ())]
        return list(islice(self._halve(functions, error), MAX_CULPRITS))

    def pinpoint(self, culprit: Culprit) -> Culprit:
        """Adds the global or the instruction without which the failure goes away."""
        if culprit.error.kind is FailureKind.LIMIT:
            return culprit
        if entity := self._find_entity(culprit):
            return culprit._replace(entity=entity)
        if len(culprit.functions) != 1:
            return culprit
        return self._find_instruction(culprit._replace(entity=culprit.functions[0]))

    def _halve(self, functions: Sequence[Entity], error: JobError) -> Iterator[Culprit]:
        middle = len(functions) // 2
        is_explained = False
        for half in (functions[:middle], functions[middle:]) if middle else ():
            if failure := self.failure(half):
                is_explained = True
                yield from self._halve(half, failure)
        if not is_explained:
            yield Culprit(error, functions)

    def _find_entity(self, culprit: Culprit) -> Entity | None:
        outline = self._module.outline
        if culprit.functions:
            used = {name for each in culprit.functions for name in normal_form(each).symbols}
            candidates = [each for each in outline.all(Kind.VARIABLE) if each.name in used]
        else:
            lists = outline.all(Kind.NAMED_METADATA)
            candidates = [node for each in lists for node in listed_nodes(outline, each.name)]
            candidates += outline.all(
                Kind.MODULE_ASM, Kind.ALIAS, Kind.VARIABLE, Kind.DECLARATION, Kind.DEFINITION
            )
        stand_ins = [(each, text) for each in candidates if (text := stand_in(each)) is not None]
        cure = self._first_cure(culprit, len(stand_ins), lambda count: dict(stand_ins[:count]))
        return None if cure is None else stand_ins[cure][0]

    def _find_instruction(self, culprit: Culprit) -> Culprit:
        """Adds the instruction at fault. Others go from the top, so those left keep their users."""
        (function,) = culprit.functions
        types = self._result_types(function)
        results = {
            each: result
            for each in instructions(function)
            if each.opcode not in _STRUCTURAL and (result := _result_type(each, types))
        }
        listed = list(results)

        def keeping(real: Iterable[Instruction], with_uses: bool = True) -> Replacements:
            edits = {each: _opaque(each, result) for each, result in results.items()}
            for each in real:
                edits[each] = _used(each, results[each] if with_uses else "void")
            return {function: Rewrite(function.text, edits.values()).text}

        first = self._first_cure(culprit, len(listed), lambda count: keeping(listed[count:], False))
        if first is None:  # Nothing can stand in for a terminator, but few are ever at fault.
            exotic = (each for each in instructions(function) if each.opcode in _EXOTIC)
            return culprit._replace(instruction=next(exotic, None))

        if HANDLE_FAULT in culprit.error.reason:  # It lies in where the handle comes from.
            return culprit._replace(instruction=listed[first])

        # That one may only feed the fault, as with a value that differs between threads.
        def fails_by(last: int) -> bool:
            return self._fails_alike(culprit, keeping(listed[first : last + 1]))

        last = (
            first if fails_by(first) else bisect_left(range(len(listed)), True, first, key=fails_by)
        )
        if last == len(listed):
            return culprit._replace(instruction=listed[first])
        alone = keeping(_with_sources(listed[first : last + 1]))
        isolation = alone if last == first or self._fails_alike(culprit, alone) else None
        return culprit._replace(instruction=listed[last], isolation=isolation)

    def _result_types(self, function: Entity) -> dict[str, str]:
        job = ListResultTypes(self.variant([function]).text, self._target, bare(function.name))
        try:
            rows = [line.rpartition("\t") for line in self._runner.run(job).splitlines()]
        except JobError:
            return {}
        return {canonical(name): result for name, _, result in rows}

    def _fails_alike(self, culprit: Culprit, replaced: Replacements) -> bool:
        failure = self.failure(culprit.functions, replaced)
        return failure is not None and _kind_of(failure) == _kind_of(culprit.error)

    def _first_cure(
        self, culprit: Culprit, count: int, replace_first: Callable[[int], Replacements]
    ) -> int | None:
        def is_cured(index: int) -> bool:
            return not self._fails_alike(culprit, replace_first(index + 1))

        if count == 0 or not is_cured(count - 1):
            return None
        return bisect_left(range(count - 1), True, key=is_cured)


def _kind_of(error: JobError) -> str:
    """What stays the same in a message when the code around the fault changes."""
    first_line = error.reason.strip().partition("\n")[0]
    return re.sub(r"0x[0-9a-f]+|\d+|(?<== )(\w+).*", r"\1", first_line)


def _result_type(instruction: Instruction, types: Mapping[str, str]) -> str | None:
    """The type of a stand-in for the instruction. None where it cannot be replaced."""
    if instruction.call:
        result = str(instruction.call.result)
    elif instruction.opcode in ("store", "fence"):
        result = "void"
    else:
        result = types.get(instruction.result, "token")
    return None if result == "token" else result


def _with_sources(listed: Sequence[Instruction]) -> Iterator[Instruction]:
    """The last instruction, and those of the others that it depends on."""
    wanted = {listed[-1].result}
    for each in reversed(listed):
        if each is listed[-1] or (each.result and each.result in wanted):
            wanted.update(canonical(token.text) for token in each.tokens)
            yield each


def _used(instruction: Instruction, result_type: str) -> Edit:
    """Gives its result a use that LLVM cannot remove."""
    store = f"\nstore volatile {result_type} {instruction.result}, {_ANYWHERE}"
    has_value = instruction.result and result_type != "void"
    return Edit(*instruction.span, instruction.text + (store if has_value else ""))


def _opaque(instruction: Instruction, result_type: str) -> Edit:
    """A value of the same type, of which LLVM can know nothing."""
    if result_type == "void":
        return Edit(*instruction.span, "")
    assignment = f"{instruction.result} = " if instruction.result else ""
    vector = re.fullmatch(r"<(\d) x (.*)>", result_type)
    if vector is None:
        return Edit(*instruction.span, f"{assignment}load volatile {result_type}, {_ANYWHERE}")
    # Element by element, since the fault may be that it comes from a vector load.
    name, element, length = f"%opaque.{instruction.start}", vector[2], int(vector[1])
    statements: list[str] = []
    for index in range(length):
        so_far = f"{name}.upto{index - 1}" if index else "poison"
        statements += (
            f"{name}.{index} = load volatile {element}, {_ANYWHERE}",
            (assignment if index == length - 1 else f"{name}.upto{index} = ")
            + f"insertelement {result_type} {so_far}, {element} {name}.{index}, i32 {index}",
        )
    return Edit(*instruction.span, "\n".join(statements))
