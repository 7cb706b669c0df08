"""What each instruction of a function becomes, learnt by compiling a marked copy of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ptxbuild.core.artifacts.formats import AssemblyFormat, format_of, is_instruction
from ptxbuild.core.base.facts import fact
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.base.numbering import Counter
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import instructions
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.stubs import with_body
from ptxbuild.core.ir.tokens import canonical
from ptxbuild.core.languages.ir.closure import describe
from ptxbuild.core.languages.ir.codegen import batches
from ptxbuild.core.languages.ir.excerpts import Excerpt
from ptxbuild.core.languages.ir.marks import HEADER, index_of_line, marked
from ptxbuild.core.languages.ir.naming import artifact_name
from ptxbuild.core.languages.ir.probing import Prober
from ptxbuild.core.languages.ir.steps import Steps
from ptxbuild.core.languages.ir.units import Units
from ptxbuild.core.languages.ir.unnamed import PLACEHOLDER, with_placeholders
from ptxbuild.core.ptx.locations import located, named_files
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.llvm.jobs import FailureKind, Generate, JobError

_REGISTER = re.compile(r"%[a-z]+\d+|(?<=[ |-])v\d+")
_REGISTER_RANGE = re.compile(r"v\[(\d+):(\d+)\]")
# Loading a parameter belongs to the header, as does what AMD's scalar unit sets up.
_COMPUTATION = re.compile(r"\t(?!ld\.param|s_|v_(?:write|read)lane|(?:buffer|scratch)_)[a-z]")


@dataclass(eq=False)
class Listing:
    """A function's lines of code, without labels and comments."""

    lines: Sequence[str] = ()
    origins: Sequence[int] = ()  # For each line, an index into `instructions`, or HEADER.
    # The lines whose origin is in another function, by its name.
    inlined: Mapping[str, Sequence[int]] = field(default_factory=dict)

    @cached_property
    def lines_by_origin(self) -> dict[int, list[str]]:
        """The function's own lines, by origin. The header gets only instructions left over."""
        foreign = {number for numbers in self.inlined.values() for number in numbers}
        grouped: dict[int, list[str]] = {}
        for number, (line, origin) in enumerate(zip(self.lines, self.origins, strict=True)):
            if number not in foreign and (origin != HEADER or is_instruction(line)):
                grouped.setdefault(origin, []).append(line)
        return grouped


_Stored = tuple[list[str], list[int], dict[str, list[int]]]  # A listing as the cache holds it.


class _Known(NamedTuple):
    key: str
    number: int  # The function's place in the module, which its labels show.
    listing: Listing | None


class Lister:
    """Lists the functions of `module.outline` for a target that has its PTX version.

    Where the module does not divide, an `excerpt` with the functions can stand for all of it.
    """

    def __init__(self, steps: Steps, target: Target, excerpt: Excerpt | None = None) -> None:
        self._excerpt = excerpt
        self._module = steps.module
        self._runner = steps.runner
        self._target = target
        _, self._linked = steps.linked(target)
        self._units = steps.units(target, self._linked)
        libraries = "", self._linked.libraries_digest
        self._key_prefixes = [Keys.LLVM.of("listing", target, each) for each in libraries]

    def listings(self, functions: Sequence[Entity]) -> dict[Entity, Listing]:
        """The listing of each function that LLVM compiles now, or did with the same text."""
        units, arch = self._units, self._target.arch
        places = {name: n for n, name in enumerate(units.coupling.order)} if units else {}
        numbers = {each: places.get(each.name, 0) for each in functions}
        form = format_of(self._target)
        keys = {each: self._key(units, each) if units else self._whole_key for each in functions}
        known = {each: _known(each).get(arch, _Known("", 0, None)) for each in functions}
        unknown = {f: key for f, key in keys.items() if known[f][:2] != (key, numbers[f])}
        if unknown:
            found = self._in_units(units, unknown) if units else self._whole()
            for function, key in unknown.items():
                listing = known[function].listing
                if stored := found.get(function.name):
                    lines = _renumbered(stored[0], numbers[function], form) if units else stored[0]
                    listing = Listing(lines, *stored[1:])
                known[function] = _known(function)[arch] = _Known(key, numbers[function], listing)
        return {function: each.listing for function, each in known.items() if each.listing}

    @cached_property
    def _whole_key(self) -> str:
        content = self._excerpt.text if self._excerpt else describe(self._module.outline.entities)
        return Keys.LLVM.of("listings", self._target, self._linked.digest, content)

    def _key(self, units: Units, function: Entity) -> str:
        return self._key_prefixes[units.links(function)] + units.key(function)

    def _in_units(self, units: Units, keys: Mapping[Entity, str]) -> dict[str, _Stored]:
        stored = self._runner.cache.get_many(keys.values())
        found = {function.name: stored[key] for function, key in keys.items() if key in stored}
        missing = [function for function, key in keys.items() if key not in stored]
        work = list(batches(missing, self._runner.pool.size))
        for listed in self._runner.in_parallel(lambda batch: self._some(units, batch), work):
            found |= listed
        return found

    def _some(self, units: Units, batch: Sequence[Entity]) -> dict[str, _Stored]:
        library = self._linked.text if any(map(units.links, batch)) else ""
        try:
            found = self._compile(units.batch_text(batch, self._target), batch, library)
        except JobError as error:
            if len(batch) == 1 or error.kind is FailureKind.LIMIT:
                return {}
            middle = len(batch) // 2
            return self._some(units, batch[:middle]) | self._some(units, batch[middle:])
        for function in batch:
            if function.name in found:
                self._runner.cache.put(self._key(units, function), found[function.name])
        return found

    def _whole(self) -> dict[str, _Stored]:
        stored: dict[str, _Stored] | None = self._runner.cache.get(self._whole_key)
        if stored is None:
            try:
                if self._excerpt:
                    stored = self._compile(*self._excerpt, self._linked.text)
                else:
                    stored = self._all_but(())
            except JobError as error:
                return {} if self._excerpt else self._all_that_compile(error)
            self._runner.cache.put(self._whole_key, stored)
        return stored

    def _all_that_compile(self, error: JobError) -> dict[str, _Stored]:
        def job(text: str, target: Target) -> Generate:
            return Generate(text, target, self._linked.text)

        prober = Prober(self._module, self._target, self._runner, job, {})
        culprits = prober.narrow(self._module.outline.definitions, error)
        broken = [function for culprit in culprits for function in culprit.functions]
        try:
            return self._all_but(broken) if broken else {}
        except JobError:
            return {}

    def _all_but(self, broken: Sequence[Entity]) -> dict[str, _Stored]:
        stubs = {function: with_body(function) for function in broken}
        functions = [each for each in self._module.outline.definitions if each not in stubs]
        text = self._module.for_llvm(self._target, stubs).text
        return self._compile(text, functions, self._linked.text) if functions else {}

    def _compile(self, text: str, functions: Sequence[Entity], library: str) -> dict[str, _Stored]:
        form = format_of(self._target)
        outline = Outline(text, self._module.outline)
        names = [each.name for each in functions if each.name in outline.by_name]
        text = marked(outline, names, marks_entry=True)
        text = with_placeholders(text) if self._units else text
        assembly = self._runner.run(Generate(text, self._target, library, is_marked=True))
        files = {file: names[int(n)] for file, n in named_files(assembly).items() if n.isdecimal()}
        wanted = {artifact_name(each, self._target): each for each in functions}
        return {
            wanted[name].name: _read(assembly[slice(*body)], wanted[name], files, form)
            for name, body in form.bodies(assembly)
            if name in wanted
        }


class _Located(NamedTuple):
    line: str
    owner: str  # The name of the function that `origin` counts in.
    origin: int


def _read(body: str, function: Entity, files: Mapping[str, str], form: AssemblyFormat) -> _Stored:
    name = function.name
    code = []
    for line, origin in located(body.split("\n"), files):
        if form.is_code(line):
            index = index_of_line(origin[0].line) if origin else HEADER
            code.append(_Located(line, name if index == HEADER else origin[0].path, index))
    _place_unlocated(code, function)
    inlined: dict[str, list[int]] = {}
    for number, each in enumerate(code):
        if each.owner != name:
            inlined.setdefault(each.owner, []).append(number)
    return [each.line for each in code], [each.origin for each in code], inlined


def _place_unlocated(code: list[_Located], function: Entity) -> None:
    """Gives an origin to what LLVM moved or rebuilt, such as an address, and left without one.

    It takes that of its next user, or of the one operand of that user that has no code yet.
    """
    unlocated = (n for n, e in enumerate(code) if e.origin == HEADER and _COMPUTATION.match(e.line))
    if (first := next(unlocated, None)) is None:
        return
    listed = instructions(function)
    with_code = {each.origin for each in code if each.owner == function.name}
    without_code = {
        each.result: index
        for index, each in enumerate(listed)
        if each.result and each.opcode != "phi" and index not in with_code
    }
    next_user: dict[str, _Located] = {}
    for number, each in reversed(list(enumerate(code))[first:]):
        registers = _registers(each.line)
        if each.origin == HEADER and _COMPUTATION.match(each.line) and registers:
            each = next_user.get(registers[0], each)._replace(line=each.line)
            if each.owner == function.name and each.origin != HEADER:
                operands = {canonical(token.text) for token in listed[each.origin].tokens}
                if len(lost := [name for name in operands if name in without_code]) == 1:
                    each = each._replace(origin=without_code[lost[0]])
            code[number] = each
        next_user |= dict.fromkeys(registers, each)


def _registers(line: str) -> list[str]:
    def listed(span: re.Match[str]) -> str:
        return " ".join(f"v{number}" for number in range(int(span[1]), int(span[2]) + 1)[:32])

    return _REGISTER.findall(_REGISTER_RANGE.sub(listed, line) if "v[" in line else line)


def _renumbered(lines: list[str], number: int, form: AssemblyFormat) -> list[str]:
    """Labels as they are in the whole module. Unnamed globals keep the numbers of the source."""
    text = form.numbering.renumbered(
        "\n".join(lines), lambda each: number if each.counter is Counter.FUNCTION else each.value
    )
    text = re.sub(r" // callseq .*", "", text)
    return text.replace(PLACEHOLDER, "@").split("\n") if lines else []


@fact
def _known(_function: Entity) -> dict[str, _Known]:
    """A function's last listing for each architecture, which saves decoding it after an edit."""
    return {}
