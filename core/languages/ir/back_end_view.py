"""The IR that LLVM's back end receives: upgraded, linked and perhaps optimised.

A second copy with our marks takes the same way, and so tells where each instruction came from.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from ptxbuild.core.artifacts.formats import matched
from ptxbuild.core.artifacts.views.view import Line, Section, ViewError
from ptxbuild.core.base.diagnostics import SourceError, interrupted
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.base.source import Lines
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import instructions
from ptxbuild.core.ir.module import Module
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.languages.ir.marks import index_of_line, marked
from ptxbuild.core.languages.ir.naming import artifact_name
from ptxbuild.core.languages.ir.steps import Steps
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.llvm.jobs import FailureKind, Generate, JobError

_INSTRUCTION = re.compile(r"  (?!\s*#dbg_|.*@llvm\.dbg\.)")
_ATTACHMENT = re.compile(r", ![\w.]+ !\d+")
_MARKED = re.compile(r", !dbg (!\d+)")
_LOCATION = re.compile(r"(?m)^(!\d+) = (?:distinct )?!DILocation\(line: (\d+),.*?scope: (!\d+)")
_SCOPE = re.compile(r"(?m)^(!\d+) = (?:distinct )?!DI(?:Subprogram|Lexical)\w*\(.*?file: (!\d+)")
_FILE = re.compile(r'(?m)^(!\d+) = !DIFile\(filename: "(\d+)"')


def back_end_sections(steps: Steps, target: Target, text: str) -> list[Section]:
    """What becomes of a job's text. `target` has its PTX version. Raises SourceError, ViewError."""
    module, (_, linked) = steps.module, steps.linked(target)
    given = Outline(text, module.outline)
    names = [each.name for each in given.definitions if each.body_start]

    def printed(job: Generate) -> Outline:
        return Outline(steps.runner.cached(Keys.LLVM.of("back end's IR", *job), lambda: job))

    plain = Generate(text, target, linked.text, stops_at_ir=True)
    jobs = [plain, plain._replace(text=marked(given, names), is_marked=True)]
    try:
        shown, located = steps.runner.in_parallel(printed, jobs)
    except JobError as error:
        if error.kind is FailureKind.LIMIT:
            raise SourceError(interrupted(error.reason)) from None
        raise ViewError(f"LLVM cannot print this module: {error.reason.strip()}") from None
    return list(_sections(shown, _Origins(module, names, located), target))


class _Origins:
    """Leads from printed IR to the source, by way of the copy that has marks."""

    def __init__(self, module: Module, names: Sequence[str], located: Outline) -> None:
        self._module = module
        self._located = located
        self._source = Lines(module.written.text)
        self.line_of = cache(self._line_of)
        files, scopes = dict(_FILE.findall(located.text)), dict(_SCOPE.findall(located.text))
        owners = {node: names[int(n)] for node, n in files.items() if int(n) < len(names)}
        self._marks = {
            node: (owner, index_of_line(int(line)))
            for node, line, scope in _LOCATION.findall(located.text)
            if int(line) and (owner := owners.get(scopes.get(scope, "")))
        }

    def lines(self, function: Entity) -> list[Line]:
        texts = function.text.rstrip("\n").split("\n")
        twin = self._located.by_name.get(function.name)
        numbers = [number for number, text in enumerate(texts) if _INSTRUCTION.match(text)]
        theirs = list(filter(_INSTRUCTION.match, twin.text.split("\n"))) if twin else []
        ours = [texts[number] for number in numbers]
        bare = ([_ATTACHMENT.sub("", text) for text in each] for each in (ours, theirs))
        origins = {0: self.line_of(function.name)}
        for number, match in zip(numbers, matched(*bare), strict=True):
            if match is not None and (mark := _MARKED.search(theirs[match])):
                origins[number] = self.line_of(*self._marks.get(mark[1], ("", -1)))
        return [Line(text, origins.get(number)) for number, text in enumerate(texts)]

    def _line_of(self, name: str, index: int = -1) -> int | None:
        """The source's line with a symbol, or with one of its instructions."""
        outline = self._module.outline
        if (symbol := outline.by_name.get(name)) is None:
            return None
        listed = instructions(symbol) if index >= 0 else ()
        offset = outline.start(symbol) + (listed[index].start if 0 <= index < len(listed) else 0)
        return self._source.position(self._module.rewrite.origin(offset))[0]


def _sections(shown: Outline, origins: _Origins, target: Target) -> Iterator[Section]:
    def between(start: int, end: int) -> Section:
        lines, offset = [], start
        for text in shown.text[start:end].split("\n")[:-1]:
            entity = shown.entity_at(offset) if text.startswith(("@", "declare")) else None
            lines.append(Line(text, origins.line_of(entity.name) if entity else None))
            offset += len(text) + 1
        return Section(None, lines)

    position = 0
    for function in shown.definitions:
        yield between(position, shown.start(function))
        yield Section(artifact_name(function, target), origins.lines(function))
        position = shown.start(function) + len(function.text.rstrip("\n")) + 1
    yield between(position, len(shown.text))
