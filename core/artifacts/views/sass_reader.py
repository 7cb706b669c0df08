"""Reads what nvdisasm prints."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.artifacts.formats import matched

_SECTION = re.compile(r"(?m)^[ \t]*+\.section\s+\.text\.([^,\s]+),")
_INSTRUCTION = re.compile(r"\s*/\*([0-9a-f]+)\*/\s*+([^;]*+);\s*(?:// \|\s*(\d*))?")
_LABEL = re.compile(r"(?!\.text\.)(\S+):")
_PTX_LINE = re.compile(r'\s*//## File "\.nv_debug_ptx_txt[^"]*", line (\d{1,10})')
# Both are counted through the module.
_NUMBERED = re.compile(r"(\.L_x_|\$__internal_)\d+")
_LIVE_COLUMN = 72


class SassLine(NamedTuple):
    text: str
    ptx_line: int | None  # From 0.


def read_listings(with_registers: str, with_lines: str) -> dict[str, list[SassLine]]:
    """The code in each function's section, from the outputs of both kinds of run."""
    located = {name: list(_located(lines)) for name, lines in _sections(with_lines)}
    return {
        name: _listing(lines, located.get(name, [])) for name, lines in _sections(with_registers)
    }


def _sections(output: str) -> Iterator[tuple[str, list[str]]]:
    _, *parts = _SECTION.split(output)
    return zip(parts[::2], (each.split("\n") for each in parts[1::2]), strict=True)


def _located(lines: list[str]) -> Iterator[SassLine]:
    ptx_line = None
    for line in lines:
        if found := _PTX_LINE.match(line):
            ptx_line = int(found[1]) - 1
        elif found := _INSTRUCTION.match(line):
            yield SassLine(found[2].rstrip(), ptx_line)
        elif line.startswith("$"):  # A routine of ptxas's own has no lines.
            ptx_line = None


def _listing(lines: list[str], located: list[SassLine]) -> list[SassLine]:
    parsed = [found for line in lines if (found := _INSTRUCTION.match(line) or _LABEL.match(line))]
    while parsed and (parsed[-1].re is _LABEL or parsed[-1][2].rstrip() == "NOP"):  # Padding.
        parsed.pop()
    code = [each[2].rstrip() for each in parsed if each.re is _INSTRUCTION]
    is_padded = all(each.text == "NOP" for each in located[len(code) :])
    matches = iter(matched(code, [e.text for e in located[: len(code) if is_padded else None]]))
    orders: defaultdict[str, dict[str, int]] = defaultdict(dict)

    def renumbered(name: re.Match[str]) -> str:
        order = orders[name[1]]
        return f"{name[1]}{order.setdefault(name[0], len(order))}"

    listing = []
    for found in parsed:
        if found.re is _LABEL:
            listing.append(SassLine(_NUMBERED.sub(renumbered, found[0]), None))
            continue
        text = _laid_out(found[1], _NUMBERED.sub(renumbered, found[2]), found[3] or "0")
        match = next(matches)
        listing.append(SassLine(text, None if match is None else located[match].ptx_line))
    return listing


def _laid_out(address: str, instruction: str, live: str) -> str:
    guard, _, rest = instruction.partition(" ") if instruction[:1] == "@" else ("", "", instruction)
    return f"{f'  /*{address}*/ {guard:>5} {rest.strip()} ;':{_LIVE_COLUMN}} // {live:>3} live"
