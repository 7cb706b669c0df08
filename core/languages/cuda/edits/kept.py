"""What an editor was last shown of a source, which the kernels outside an edit keep."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ptxbuild.core.artifacts.results import Check
from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.source import Lines
from ptxbuild.core.languages.cuda.translations import Translation

if TYPE_CHECKING:  # A build has no use for them.
    from ptxbuild.core.languages.cpp.instantiations import PlacedFunction
    from ptxbuild.core.languages.cuda.source_map import CudaSourceMap


class Listed(NamedTuple):
    lines: Lines
    functions: "Sequence[PlacedFunction]" = ()


class Examined(NamedTuple):
    lines: Lines
    check: Check = Check()


class Faulty(NamedTuple):
    lines: Lines
    numbers: Sequence[int] = ()  # From 0, of the lines with errors that left the text without code.


class Traced(NamedTuple):
    translation: Translation
    source_map: "CudaSourceMap"


class Kept:
    """The first target's newest code and check, each with its text, and the newest source maps.

    It starts as the earlier version's, and whatever is then shown of this one replaces that.
    """

    def __init__(self, lines: Lines) -> None:
        self.listed = Listed(lines)
        self.examined = Examined(lines)
        self.faulty = Faulty(lines)
        self.traced: dict[str, Traced] = {}  # By architecture.

    def follow(self, earlier: "Kept") -> None:
        self.listed, self.examined, self.faulty = earlier.listed, earlier.examined, earlier.faulty
        self.traced = {**earlier.traced}

    def keep_functions(self, lines: Lines, functions: "Sequence[PlacedFunction]") -> None:
        """Keeps the code that was shown. From then on, no line of that text counts as edited."""
        self.listed = Listed(lines, functions)

    def keep_check(self, lines: Lines, check: Check, has_code: bool) -> None:
        """Keeps a check of the whole text. Without code, it says nothing of most kernels."""
        if has_code:
            self.examined = Examined(lines, check)
        errors = (e for e in check.diagnostics if e.severity is Severity.ERROR and not e.path)
        numbers = [] if has_code else [lines.position(each.span.start)[0] for each in errors]
        self.faulty = Faulty(lines, numbers)

    def edited_lines(self, lines: Lines) -> set[int]:
        """The lines changed since code was shown, and those with errors, which a part must keep."""
        from ptxbuild.core.base.line_changes import LineChanges

        edited = LineChanges(self.listed.lines, lines).edited
        if edited and self.faulty.numbers:
            moves = LineChanges(self.faulty.lines, lines).moves
            edited |= {moves[each] for each in self.faulty.numbers if each in moves}
        return edited
