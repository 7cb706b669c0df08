"""Turns PTX into SASS kernel by kernel, so that an edit leaves the others in the cache."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ptxbuild.core.artifacts.cubins import CubinError
from ptxbuild.core.artifacts.pieces import Piece, divide, merged, undivided
from ptxbuild.core.artifacts.views.sass_reader import SassLine, read_listings
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.ptx.symbols import reached_from
from ptxbuild.core.ptx.tokens import WORD
from ptxbuild.core.tools.nvdisasm import Notes, Nvdisasm
from ptxbuild.core.tools.ptxas import Ptxas, PtxasOptions, PtxCode, read_complaints
from ptxbuild.core.tools.runner import Runner

_ADDRESS_TABLE = "c[0x4]"  # A module has one, for its variables and some functions.
_ADDRESS_TAKEN = re.compile(r"mov\.[ubs]64\s++[^,]++,\s*+([A-Za-z_$][\w$]*+)")
_OWN_VARIABLE = re.compile(r"[\s;{]\.global\s")
_CALLEE = re.compile(r"[`@]\(+([\w$]+)")

Listings = dict[str, list[SassLine]]  # By the function's symbol.


class Disassembler(NamedTuple):
    """Gives the SASS of one module. Raises CubinError, and all that running a tool may."""

    code: PtxCode
    ptxas: Ptxas
    nvdisasm: Nvdisasm
    runner: Runner

    def listings(self, functions: Collection[str]) -> Listings:
        """The code of those functions that have any of their own, and of what they call."""
        found = self._by_pieces(set(functions)) or self._of([undivided(self.code)])
        callees = {name: set(_callees(lines)) for name, lines in found.items()}
        wanted = reached_from(functions, callees)
        return {name: lines for name, lines in found.items() if name in wanted}

    def _by_pieces(self, functions: set[str]) -> Listings:
        """The code, kernel by kernel. Empty where only the whole module gives what a cubin has."""
        # In relocatable code, one copy of a function serves all its callers.
        if self.code.options.is_relocatable or len(pieces := divide(self.code)) < 2:
            return {}
        wanted = [piece for piece in pieces if functions.intersection(piece.kernels)]
        if len(wanted) > len(pieces) // 2 and _has_shifting_slots(pieces):
            return {}  # It would take about as long to find that out.
        found = self._of(wanted)
        uses_table = any(_ADDRESS_TABLE in e.text for lines in found.values() for e in lines)
        return {} if uses_table and _has_shifting_slots(pieces) else found

    def _of(self, pieces: Sequence[Piece]) -> Listings:
        _, gpu, options = self.code
        tools = self.ptxas.identity, self.nvdisasm.identity
        keys = [Keys.ARTIFACTS.of("sass", tools, gpu, options, piece.key) for piece in pieces]
        stored = self.runner.cache.get_many(keys)
        missing = {key: piece for key, piece in zip(keys, pieces, strict=True) if key not in stored}
        if missing:
            module = merged(list(missing.values()))
            listings = self._run(module)
            for key, piece in missing.items():
                # The cache counts lines within the piece, where edits elsewhere do not move them.
                stored[key] = _own_part(listings, piece, module, is_alone=len(missing) == 1)
                self.runner.cache.put(key, stored[key])
        found: Listings = {}
        for key, piece in zip(keys, pieces, strict=True):
            found |= _with_lines_moved(stored[key], dict(enumerate(piece.original_lines())))
        return found

    def _run(self, module: Piece) -> Listings:
        """The code of the cubin that a build writes, with lines from a copy that has them."""
        outputs = self.runner.in_parallel(partial(self._output, module.text), list(Notes))
        return read_listings(*outputs)

    def _output(self, ptx: str, notes: Notes) -> str:
        _, gpu, options = self.code
        if notes is Notes.PTX_LINES and "--generate-line-info" not in options.arguments:
            options = PtxasOptions((*options.arguments, "--generate-line-info"))
        cubin, log = self.ptxas.run(PtxCode(ptx, gpu, options), self.runner.pool)
        if cubin is None:
            raise CubinError(read_complaints(log)[0].message)
        return self.nvdisasm.run(cubin, notes, self.runner.pool)


def _has_shifting_slots(pieces: Sequence[Piece]) -> bool:
    """Whether the table of addresses may differ between the pieces and the whole.

    Every piece has the module's variables, in order. Any other slot can move theirs.
    """
    parts = merged(pieces).parts
    functions = {part.function for part in parts if part.function}
    for part in parts:
        if part.function is None:
            named = WORD.findall(part.text) if "=" in part.text else []
        elif part.text.startswith(".extern") or _OWN_VARIABLE.search(part.text):
            return True
        else:
            named = _ADDRESS_TAKEN.findall(part.text)
        if functions.intersection(named):
            return True
    return False


def _own_part(listings: Listings, piece: Piece, module: Piece, is_alone: bool) -> Listings:
    """What a run on `module` gave for one of its pieces, with the lines of that piece."""
    own = {line: number for number, line in enumerate(piece.original_lines())}
    moves = {n: own[line] for n, line in enumerate(module.original_lines()) if line in own}
    kept = listings if is_alone else {n: listings[n] for n in piece.kernels if n in listings}
    return _with_lines_moved(kept, moves)


def _with_lines_moved(listings: Listings, moves: dict[int, int]) -> Listings:
    return {
        name: [SassLine(text, None if line is None else moves.get(line)) for text, line in lines]
        for name, lines in listings.items()
    }


def _callees(lines: Sequence[SassLine]) -> Iterator[str]:
    return (name for line in lines if "(" in line.text for name in _CALLEE.findall(line.text))
