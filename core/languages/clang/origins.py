"""Traces clang's IR to the source, by way of a second run with line information.

The artifact is not made from that run, since line information can change the code.
"""

import os
import re
from collections.abc import Iterator
from functools import cache

from ptxbuild.core.artifacts.formats import matched
from ptxbuild.core.artifacts.names import readable_name
from ptxbuild.core.base.diagnostics import Diagnostic, Place, Related
from ptxbuild.core.base.source import Lines
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.tokens import NAME, unquote
from ptxbuild.core.languages.clang.placing import is_users
from ptxbuild.core.languages.cpp.shown_files import ShownFiles
from ptxbuild.core.ptx.locations import Origin, SourceLine

_NODE = re.compile(r"(?m)^(!\d+) = (?:distinct )?!DI\w+\((.*)\)$")
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,]*)')
_LOCATED = re.compile(r" !dbg (!\d+)")
_ATTACHMENT = re.compile(r",? ![\w.]+ !\d+")
_NUMBERED_VALUE = re.compile(r"`%\d+`")
_NAMED_SYMBOL = re.compile(r"`@(?!llvm\.)([\w$.]+)`")
_SYMBOL = re.compile(f"@{NAME}")


class Origins:
    """The source's lines behind each line of IR. clang writes one instruction on each."""

    def __init__(self, plain: Outline, with_lines: str, files: ShownFiles) -> None:
        self.files = files
        self.ir_lines = Lines(plain.text)
        self._plain = plain
        self._nodes = dict(_NODE.findall(with_lines))
        self._origin_of_node = cache(self._read_origin)
        self._origins: dict[int, Origin] = {}
        twins = Outline(with_lines).by_name
        for function in plain.definitions:
            if twin := twins.get(function.name):
                self._origins.update(self._trace(function, twin))
        self._place_at_first_uses()

    def shown_lines(self, ir_line: int | None) -> Iterator[int]:
        """The shown file's lines behind a line of IR: the innermost, then each call. All from 0."""
        origin = () if ir_line is None else self._origins.get(ir_line, ())
        numbers = (line - 1 for path, line in origin if self.files.is_shown(path))
        return (number for number in numbers if number < len(self.files.lines.starts))

    def shown_line(self, ir_line: int | None) -> int | None:
        return next(self.shown_lines(ir_line), None)

    def place(self, in_ir: Place, word: str = "") -> Place:
        """The innermost line that is not a library's, or `word` in it."""
        if in_ir.path or not in_ir.span.end:  # It is in a linked library, or nowhere.
            return in_ir
        entity = self._plain.entity_at(in_ir.span.start)
        offsets = [in_ir.span.start, *([self._plain.start(entity)] if entity else [])]
        origins = (self._origins.get(self.ir_lines.position(at)[0], ()) for at in offsets)
        own = (each for origin in origins for each in origin if is_users(each.path, self.files))
        return self.files.place(*next(own, SourceLine("", 0)), word)

    def diagnostic(self, in_ir: Diagnostic) -> Diagnostic:
        """The same about the source. Its fixes are lost, since they edit the IR."""
        span, path = self.place(Place(in_ir.span, in_ir.path))
        related = (Related(e.message, *self.place(Place(e.span, e.path))) for e in in_ir.related)
        message = _NUMBERED_VALUE.sub("a value", in_ir.message)
        message = _NAMED_SYMBOL.sub(lambda each: f"`{readable_name(each[1])}`", message)
        return in_ir._replace(
            message=message, span=span, path=path, fixes=(), related=tuple(related)
        )

    def _trace(self, function: Entity, twin: Entity) -> Iterator[tuple[int, Origin]]:
        first = self.ir_lines.position(self._plain.start(function))[0]
        ours, theirs = (each.text.split("\n") for each in (function, twin))
        yield first, self._origin_of_line(theirs[0])
        numbers = [number for number, text in enumerate(ours) if text.startswith("  ")]
        located = [text for text in theirs if text.startswith("  ")]
        code = ([ours[number] for number in numbers], located)
        bare = ([_ATTACHMENT.sub("", text) for text in each] for each in code)
        for number, match in zip(numbers, matched(*bare), strict=True):
            if match is not None and (origin := self._origin_of_line(located[match])):
                yield first + number, origin

    def _place_at_first_uses(self) -> None:
        """Line tables say nothing of variables and declarations."""
        uses: dict[str, Origin] = {}
        for number, origin in self._origins.items():
            for name in _SYMBOL.findall(self.ir_lines[number]):
                uses.setdefault(name, origin)
        for symbol in self._plain.all(Kind.VARIABLE, Kind.DECLARATION):
            line = self.ir_lines.position(self._plain.start(symbol))[0]
            self._origins[line] = uses.get(symbol.name, ())

    def _origin_of_line(self, text: str) -> Origin:
        return self._origin_of_node(found[1]) if (found := _LOCATED.search(text)) else ()

    def _read_origin(self, node: str) -> Origin:
        """The line of a location or a function, and those of the calls that it was inlined at."""
        fields = self._fields(node)
        scope = fields if "file" in fields else self._fields(fields.get("scope", ""))
        file, line = self._fields(scope.get("file", "")), int(fields.get("line", 0))
        folder, name = (unquote(file.get(key, '""')) for key in ("directory", "filename"))
        path = self.files.roots.portable(os.path.join(folder, name).removeprefix("./"))
        calls = self._origin_of_node(fields["inlinedAt"]) if "inlinedAt" in fields else ()
        return (SourceLine(path, line), *calls) if line and name else calls

    def _fields(self, node: str) -> dict[str, str]:
        return dict(_FIELD.findall(self._nodes.get(node, "")))
