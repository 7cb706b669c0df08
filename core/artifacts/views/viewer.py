"""Makes the views of an artifact, whichever language it came from."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from ptxbuild.core.artifacts.artifact import Artifact
from ptxbuild.core.artifacts.cubins import CubinError
from ptxbuild.core.artifacts.formats import format_of
from ptxbuild.core.artifacts.names import NAME_WIDTH, display_names, symbols_named
from ptxbuild.core.artifacts.symbols import SymbolTable
from ptxbuild.core.artifacts.views.graphs import flow_graph, graphviz_sections
from ptxbuild.core.artifacts.views.marks import with_blocks_marked
from ptxbuild.core.artifacts.views.sass import Disassembler, Listings
from ptxbuild.core.artifacts.views.view import (
    Line,
    Section,
    UnknownFunctionError,
    View,
    ViewError,
    ViewKind,
)
from ptxbuild.core.base.diagnostics import SourceError, interrupted
from ptxbuild.core.base.source import Lines
from ptxbuild.core.base.suggestions import did_you_mean
from ptxbuild.core.config.toolkit import INSTALL_ADVICE
from ptxbuild.core.runtime.programs import ProgramStoppedError
from ptxbuild.core.targets.target import Vendor
from ptxbuild.core.tools.nvdisasm import DisassemblyError, find_nvdisasm
from ptxbuild.core.tools.ptxas import PtxasOptions, PtxCode, UnsupportedTargetError, find_ptxas
from ptxbuild.core.tools.runner import Runner

_NAMES_LISTED = 8

_Origins = dict[int | None, int | None]  # The source's line behind each of the artifact's.


class Viewer:
    """Shows the functions that `names` stand for and those that they call, or else everything.

    `source` is None where the source has no lines, as bitcode has none. Raises ViewError.
    """

    def __init__(self, artifact: Artifact, source: Lines | None, names: Sequence[str]) -> None:
        self._artifact = artifact
        self._source = source
        self._form = format_of(artifact.target)
        self._table = table = SymbolTable(artifact.text, self._form)
        self._is_whole = not names
        self._named = [symbol for name in names for symbol in self._symbols_named(name)]
        self._functions = self._with_callees(self._named) if names else table.functions

    def code(self) -> View:
        """The artifact's own text, with its blocks and loops marked."""
        sections: list[Section] = []
        origins, end = self._origins(self._functions), 0
        for name in self._functions:
            own = self._table.lines_of(name)
            own = range(max(own.start, end), own.stop)  # Two may share a line.
            if self._is_whole or sections:
                gap = self._lines(range(end, own.start), origins) if self._is_whole else [Line("")]
                sections.append(Section(None, gap))
            marked = with_blocks_marked(self._lines(own, origins), self._form)
            sections.append(Section(name, marked))
            end = own.stop
        if self._is_whole:
            last = len(self._texts) - (not self._texts[-1])
            sections.append(Section(None, self._lines(range(end, last), origins)))
        return View(ViewKind.PTX, self._artifact.target, self._form.comment, sections)

    def graph(self) -> View:
        titles = display_names(self._functions, NAME_WIDTH)
        origins, graphs = self._origins(self._functions), []
        for name in self._functions:
            lines = self._lines(self._table.lines_of(name), origins)
            graphs.append(flow_graph(name, titles[name], lines, self._form))
        sections = graphviz_sections(graphs, self._source)
        return View(ViewKind.CFG, self._artifact.target, "//", sections, graphs)

    def ir(self, sections: Sequence[Section]) -> View:
        """The view of a module's IR, which its language has divided into `sections`."""
        if not self._is_whole:
            own = (each for each in sections if each.function in self._functions)
            sections = [each._replace(lines=[*each.lines, Line("")]) for each in own]
        if self._source is None:
            sections = [e._replace(lines=[Line(text) for text, _ in e.lines]) for e in sections]
        return View(ViewKind.IR, self._artifact.target, ";", sections)

    def sass(self, options: PtxasOptions, runner: Runner) -> View:
        """The machine code. Raises SourceError if a tool was stopped."""
        disassembler = self._disassembler(options, runner)
        functions = self._with_callers()
        origins: _Origins = {}
        try:
            # The compiler traces the lines meanwhile.
            listings = runner.alongside(
                lambda: disassembler.listings(functions),
                lambda: origins.update(self._origins(functions)),
            )
        except CubinError as error:
            raise ViewError(f"ptxas refuses the code, and `check` tells where: {error}") from None
        except DisassemblyError as error:
            raise ViewError(f"nvdisasm cannot read the cubin: {error}") from None
        except (ProgramStoppedError, OSError) as error:
            raise SourceError(interrupted(error)) from None
        if self._named and not listings:
            raise ViewError("there is no SASS for a function that no kernel calls")
        target = self._artifact.target._replace(arch=disassembler.code.gpu)
        sections = self._sass_sections(listings, origins, target.arch)
        return View(ViewKind.SASS, target, "//", list(sections))

    def _disassembler(self, options: PtxasOptions, runner: Runner) -> Disassembler:
        text, target, _ = self._artifact
        if target.vendor is not Vendor.NVIDIA:
            raise ViewError(f"SASS is NVIDIA's; for {target.arch}, the `ptx` view is machine code")
        ptxas, nvdisasm = find_ptxas(), find_nvdisasm()
        if not (ptxas and nvdisasm):
            tool = "nvdisasm" if ptxas else "ptxas"
            raise ViewError(f"SASS needs {tool}, and none was found that runs; {INSTALL_ADVICE}")
        try:
            code = PtxCode(text, ptxas.gpu_for(target), options).allowing_undefined_symbols()
        except UnsupportedTargetError as error:
            raise ViewError(f"ptxas makes no SASS of this: {error}") from None
        return Disassembler(code, ptxas, nvdisasm, runner)

    def _with_callees(self, roots: Sequence[str]) -> list[str]:
        reached = set(self._table.reached_from(roots))
        return [each for each in self._table.functions if each in reached]

    def _with_callers(self) -> list[str]:
        """The functions, and the kernels that call a named one: ptxas puts its code in theirs."""
        table = self._table
        if not (callees := set(self._named) - set(table.kernels)):
            return self._functions
        callers = [k for k in table.kernels if callees.intersection(table.reached_from([k]))]
        return self._with_callees([*self._named, *callers])

    def _sass_sections(self, listings: Listings, origins: _Origins, gpu: str) -> Iterator[Section]:
        places = {name: place for place, name in enumerate(self._table.functions)}
        titles = display_names(listings, NAME_WIDTH)
        for name in sorted(listings, key=lambda name: places.get(name, len(places))):
            lines = [Line(text, origins.get(number)) for text, number in listings[name]]
            yield Section(name, [Line(f"// {titles[name]}, for {gpu}"), *lines, Line("")])

    def _lines(self, numbers: range, origins: _Origins) -> list[Line]:
        return [Line(self._texts[number], origins.get(number)) for number in numbers]

    @cached_property
    def _texts(self) -> list[str]:
        return self._artifact.text.split("\n")

    def _origins(self, functions: Sequence[str]) -> _Origins:
        if self._source is None:
            return {}
        shown = {number for name in functions for number in self._table.lines_of(name)}
        traced = self._artifact.source_map().lines(self._source, None if self._is_whole else shown)
        return dict(enumerate(traced))

    def _symbols_named(self, name: str) -> list[str]:
        table = self._table
        if found := symbols_named(name, table.functions):
            return found
        known = list(display_names(table.kernels or table.functions, NAME_WIDTH).values())
        listed = ", ".join(known[:_NAMES_LISTED]) + (", …" if known[_NAMES_LISTED:] else "")
        advice = did_you_mean(name, known) or (listed and f"; it has {listed}")
        raise UnknownFunctionError(f"there is no kernel or function named `{name}`{advice}")
