"""The fixes that an editor offers for a diagnostic, worked out only when it asks.

Some follow from what a message advises, so they serve every rule and tool that words it so.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from ptxbuild.core.base.diagnostics import Diagnostic, Fix
from ptxbuild.core.base.edits import Edit
from ptxbuild.core.base.suggestions import closest, suggested_in
from ptxbuild.core.editing.answers import Reading, RenameError
from ptxbuild.core.editing.buffer import line_end
from ptxbuild.core.registry import Language
from ptxbuild.core.targets import advice
from ptxbuild.core.targets.nvptx import ARCHITECTURES, rank

_MOST_ARCHS = 3
_MISNUMBERED = "expected to be numbered"  # LLVM's words.
_WORD = re.compile(r"[%@]?[-\w$.]+")


class ArchFix(Fix):
    """A fix that sets the file's architecture, which one chosen in the editor would outrank."""


def fixes_for(reading: Reading, diagnostic: Diagnostic, language: Language) -> list[Fix]:
    """The likeliest first."""
    found = list(diagnostic.fixes or _respellings(reading, diagnostic))
    is_misnumbered = _MISNUMBERED in diagnostic.message
    if is_misnumbered and (edits := reading.renumbering(diagnostic.span.start)):
        found.append(Fix("Renumber the values of this function", tuple(edits)))
    if language.is_built:  # Generated code states its own target.
        found += _retargetings(reading.text, diagnostic.message, language.comment)
    return found


def _respellings(reading: Reading, diagnostic: Diagnostic) -> Iterator[Fix]:
    if (meant := suggested_in(diagnostic.message)) is None:
        return
    words = dict(_words(reading.text, diagnostic, meant))
    words.pop(meant, None)
    blamed = diagnostic.message.rpartition(meant)[0].lower()
    named = [word for word in words if word.lower() in blamed]
    if not (wrong := closest(meant, named or words) or max(named, key=len, default=None)):
        return
    start = words[wrong]
    edits = [Edit(start, start + len(wrong), meant)]
    if reading.linker_name(start):  # Its declaration has the same mistake.
        with suppress(RenameError):
            edits = reading.rename(start, meant)
    yield Fix(f"Change to `{meant}`", tuple(edits))


def _words(text: str, diagnostic: Diagnostic, meant: str) -> Iterator[tuple[str, int]]:
    """The words under a diagnostic, with their starts, each cut to the shape of the one meant."""
    start, end = diagnostic.span
    for match in reversed(list(_WORD.finditer(text, start, min(end, line_end(text, start))))):
        word = match[0] if meant[0] == "@" else match[0].removeprefix("@")
        yield word, match.end() - len(word)
        yield word.partition(".")[0], match.end() - len(word)  # Without PTX's modifiers.


def _retargetings(text: str, message: str, comment: str) -> Iterator[Fix]:
    if version := advice.needed_ptx_version(message):
        edit = _setting(text, comment, "ptx-version", version, lambda _: True)
        yield Fix(f"Build this file with PTX {version}", (edit,))
    archs, failed = advice.needed_archs(message), advice.failed_arch(message)

    def fails(arch: str) -> bool:
        is_older = {arch, archs[0]} <= ARCHITECTURES.keys() and rank(arch) < rank(archs[0])
        return is_older or arch.partition(":")[0] == failed

    for arch in archs[:_MOST_ARCHS]:
        edit = _setting(text, comment, "arch", arch, fails)
        yield ArchFix(f"Build this file for {arch}", (edit,))


def _setting(text: str, comment: str, key: str, value: str, fails: Callable[[str], bool]) -> Edit:
    """Sets a key in the `ptxbuild:` comment. In a list, only the items that fail make way."""
    item = r"[^\s,=]++(?![ \t]*=)"
    directive = rf"{re.escape(comment)}[ \t]*ptxbuild:[^\n;]*?(?<![-\w]){key}[ \t]*=[ \t]*"
    stated = re.search(rf"{directive}({item}(?:,[ \t]*{item})*)", text)
    if stated is None:
        return Edit(0, 0, f"{comment} ptxbuild: {key}={value}\n")
    values = [value if fails(each) else each for each in re.findall(item, stated[1])]
    return Edit(*stated.span(1), ",".join(dict.fromkeys([*values, value])))
