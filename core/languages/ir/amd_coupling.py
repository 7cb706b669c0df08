"""How functions bear on each other's code in AMD's back end.

It compiles a callee first, and fits each caller to the registers that the callee turned out to use.
It lays out the LDS of functions that kernels call with regard to all those kernels.
"""

import re
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter

from ptxbuild.core.amdgcn import stitching
from ptxbuild.core.base.facts import fact
from ptxbuild.core.base.stitching import UnstitchableError
from ptxbuild.core.ir.attributes import function_has
from ptxbuild.core.ir.entity import Entity, Kind, normal_form
from ptxbuild.core.ir.instructions import direct_calls
from ptxbuild.core.ir.kernels import kernel_convention
from ptxbuild.core.ir.linked import Linked
from ptxbuild.core.ir.metadata import listed_nodes
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import (
    KEEP_LISTS,
    address_taken,
    all_symbols,
    has_local_linkage,
    is_intrinsic,
    signature,
    variable,
)
from ptxbuild.core.languages.ir.coupling import Coupling
from ptxbuild.core.targets.amdgpu import Space

# Names that need no quotes, and that nothing takes for one of LLVM's labels.
_PLAIN_NAME = re.compile(r"@(?!.*\.L|BB\d)[A-Za-z_.$][\w.$]*", re.ASCII)
_INDIRECT_CALL = re.compile(r'call [^@"\n]*%(?:[\w.$-]+|"[^"]*")\(')
# What LLVM numbers or lays out over the whole module, whatever calls what.
_MODULE_WIDE = re.compile(r"absolute_symbol|amdgcn\.named\.barrier|sanitize_address")
_INSTRUCTION = re.compile(r"\n\t[a-z]")
_INLINE_ASSEMBLY = re.compile(r";;#ASMSTART.*?;;#ASMEND", re.DOTALL)
_MODE = re.compile(r"[-+](?:xnack|sramecc)")


class AmdCoupling(Coupling):
    is_library_felt_everywhere = True  # Its version of OpenCL goes into each kernel's metadata.

    def __init__(self, outline: Outline, linked: Linked) -> None:
        self.linked = linked
        library = linked.outline
        self._outlines = [outline, library] if library else [outline]
        self._own = {each.name: each for each in outline.definitions}
        self._functions = {f.name: f for each in self._outlines[::-1] for f in each.definitions}
        if any(map(_is_indivisible, self._outlines)) or self._differ_in_modes():
            raise UnstitchableError
        self._callees = {name: self._called_by(each) for name, each in self._functions.items()}
        self._reached = self._reached_by_each()
        self.marked = self._tail_called()
        self._lds_users = self._users_of_shared_lds()
        self._lds_group = self._closed(filter(self._reaches_shared_lds, self._own))
        self.order, deciding = self._call_order()
        self.resident = frozenset((*self._lds_group, *self._closed(deciding)))

    def compiled_together(self, function: Entity) -> tuple[Entity, ...]:
        if self._reaches_shared_lds(function.name):
            return self._lds_group
        return self._closed([function.name]) if self._callees[function.name] else (function,)

    def stub_statements(self, function: Entity) -> list[str]:
        """LLVM pads the end of the code only if there is some, and an empty kernel has none."""
        calls = list(map(self._call, self._callees[function.name]))
        return [*calls, "ret void\n"] if _is_kernel(function) else calls

    def is_stub_faithful(self, function: Entity, code: str) -> bool:
        self.check_code(function, code)
        return _INSTRUCTION.search(_INLINE_ASSEMBLY.sub("", code)) is not None

    def check_code(self, function: Entity, code: str) -> None:
        # The order of the functions, and the code of its callees, count on each call.
        if stitching.callees(code) != {name[1:] for name in self._callees[function.name]}:
            raise UnstitchableError

    def last_statements(self, names: Sequence[str]) -> list[str]:
        """Calls to the internal functions, which LLVM would otherwise pass over."""
        return [self._call(name) for name in names if name in self._own and self._is_local(name)]

    def _call(self, name: str) -> str:
        # A module knows the types of a library's function under its own names.
        declared = signature(self._outlines[0].by_name[name])
        if declared is None:
            raise UnstitchableError
        arguments = ", ".join(f"{each.type} poison" for each in declared.parameters)
        call = f"{'tail ' * (name in self.marked)}call {declared.result} {name}({arguments})\n"
        if str(declared.result) == "void":
            return call
        result = f"%__ptxbuild_{name[1:]}"  # Without a use, LLVM may drop the call.
        return (
            f"{result} = {call}store volatile {declared.result} {result}, ptr addrspace(1) null\n"
        )

    def _is_local(self, name: str) -> bool:
        return name not in self._own or has_local_linkage(self._own[name])

    def _outline_of(self, name: str) -> Outline:
        return self._outlines[0 if name in self._own else 1]

    def _differ_in_modes(self) -> bool:
        """Whether the first function to name a mode would set it for others that do not."""
        holders = (e for each in self._outlines for e in each.all(Kind.ATTRIBUTES, Kind.DEFINITION))
        if not (named := {each for entity in holders for each in _modes(entity)}):
            return False
        by_name = self._outlines[0].by_name
        for function in self._own.values():
            groups = filter(None, map(by_name.get, re.findall(r"#\d+", function.head)))
            if {each for entity in (function, *groups) for each in _modes(entity)} != named:
                return True
        return False

    def _called_by(self, function: Entity) -> list[str]:
        outline = self._outline_of(function.name)
        symbols = filter(None, map(outline.by_name.get, normal_form(function).symbols))
        callees = [
            each
            for each in symbols
            if each.kind is not Kind.VARIABLE and each is not function
            if not is_intrinsic(each.name)
        ]
        for callee in callees:
            defined = self._functions.get(callee.name)
            is_call_back = callee.name in self._own and function.name not in self._own
            if not defined or is_call_back or not _is_called_as_declared(function, callee):
                raise UnstitchableError
            if _may_be_inlined(defined, self._outline_of(callee.name)):
                raise UnstitchableError
        return [each.name for each in callees]

    def _reached_by_each(self) -> dict[str, frozenset[str]]:
        """Each function with all that it calls, directly or not."""
        reached: dict[str, frozenset[str]] = {}
        try:
            for name in TopologicalSorter(self._callees).static_order():
                reached[name] = frozenset([name]).union(*(reached[c] for c in self._callees[name]))
        except CycleError:
            raise UnstitchableError from None
        return reached

    def _closed(self, names: Iterable[str]) -> tuple[Entity, ...]:
        """The module's own functions among these and all that they call."""
        reached = frozenset[str]().union(*map(self._reached.__getitem__, names))
        return tuple(self._own[name] for name in sorted(reached) if name in self._own)

    def _tail_called(self) -> frozenset[str]:
        """The internal functions that must save registers, since they have a `tail` call."""
        ways: dict[str, set[frozenset[bool]]] = {}
        for caller, callees in self._callees.items():
            for name in filter(self._is_local, callees):
                calls = direct_calls(self._functions[caller])[name]
                marks = (each.text[: each.opcode_span.start - each.start] for each in calls)
                are_tail = (bool(re.search(r"(?<!no)tail\s+$", each)) for each in marks)
                ways.setdefault(name, set()).add(frozenset(are_tail))
        tail_called = frozenset(name for name in ways if any(map(any, ways[name])))
        for name in tail_called:
            # One such call must be sure to survive. A batch cannot add one to a library.
            certain = {frozenset([True])}
            if not (certain <= ways[name] if name in self._own else certain == ways[name]):
                raise UnstitchableError
        return tail_called

    def _reaches_shared_lds(self, name: str) -> bool:
        return not self._reached[name].isdisjoint(self._lds_users)

    def _users_of_shared_lds(self) -> frozenset[str]:
        """The functions, but for kernels, that use LDS which some kernel reaches through a call."""
        used = {
            name: lds
            for name, function in self._functions.items()
            if not _is_kernel(function) and (lds := _lds_of(function, self._outline_of(name)))
        }
        kernels = (name for name, function in self._own.items() if _is_kernel(function))
        called = (name for kernel in kernels for name in self._reached[kernel] if name in used)
        shared = {each for name in called for each in used[name]}
        return frozenset(name for name in used if not shared.isdisjoint(used[name]))

    def _call_order(self) -> tuple[list[str], list[str]]:
        """The functions, each after its callees, and those that bring in several callees at once.

        The order of those callees is that of the calls once LLVM has rearranged the blocks, so
        only the real body tells it.
        """
        seen: set[str] = set()
        order, deciding = [], []
        pending = [(name, False) for name in reversed(self._own) if not self._is_local(name)]
        while pending:
            name, is_finished = pending.pop()
            if is_finished:
                order.append(name)
            elif name not in seen:
                seen.add(name)
                new = [each for each in self._callees[name] if each not in seen]
                if len(new) > 1:
                    deciding.append(name)
                pending += [(name, True), *((each, False) for each in reversed(new))]
        if not seen.issuperset(self._own):  # LLVM writes no code for the rest.
            raise UnstitchableError
        return order, deciding


def _is_indivisible(outline: Outline) -> bool:
    """Whether it has something of which only the whole module tells the effect."""
    taken = address_taken(outline)
    named_elsewhere = taken.union(
        *(normal_form(outline.by_name[n]).addressed for n in KEEP_LISTS if n in outline.by_name)
    )
    held = (name for each in outline.all(Kind.VARIABLE) for name in normal_form(each).addressed)
    return bool(
        outline.all(Kind.ALIAS)
        or listed_nodes(outline, "!llvm.dbg.cu")
        or any(map(_stands_in_the_way, (*all_symbols(outline), *outline.all(Kind.ATTRIBUTES))))
        or any(name in taken and _is_lds(outline.by_name.get(name)) for name in held)
        or any(
            each.name in (named_elsewhere if has_local_linkage(each) else taken)
            for each in outline.definitions
        )
    )


@fact
def _stands_in_the_way(entity: Entity) -> bool:
    if _MODULE_WIDE.search(entity.head):
        return True
    if entity.kind is Kind.VARIABLE:
        declared = variable(entity)
        return not (declared and declared.space != Space.REGION and _has_plain_name(entity))
    return entity.kind is Kind.DEFINITION and (
        not _has_plain_name(entity)
        or entity.text.count(f"{entity.name}(") != 1  # It calls itself.
        or _INDIRECT_CALL.search(entity.text) is not None
    )


def _has_plain_name(symbol: Entity) -> bool:
    return _PLAIN_NAME.fullmatch(symbol.name) is not None


@fact
def _modes(entity: Entity) -> list[str]:
    return _MODE.findall(entity.head)


@fact
def _is_kernel(function: Entity) -> bool:
    """Whether the back end takes it for one, as it does SPIR's."""
    declared = signature(function)
    is_of_spir = declared is not None and "spir_kernel" in declared.keywords
    return is_of_spir or kernel_convention(function) == "amdgpu_kernel"


def _may_be_inlined(function: Entity, outline: Outline) -> bool:
    groups = filter(None, map(outline.by_name.get, re.findall(r"#\d+", function.head)))
    is_named = any("alwaysinline" in each.head for each in (function, *groups))
    return is_named and function_has(function, "alwaysinline", outline)


def _is_called_as_declared(caller: Entity, callee: Entity) -> bool:
    """Whether each use is a call of the callee's own type. Any other takes its address."""
    declared, calls = signature(callee), direct_calls(caller).get(callee.name)
    if not (declared and calls):
        return False
    made = filter(None, (each.call for each in calls))
    return all((c.result, *(a.type for a in c.arguments)) == declared.type.parts for c in made)


def _is_lds(symbol: Entity | None) -> bool:
    declared = variable(symbol) if symbol and symbol.kind is Kind.VARIABLE else None
    return declared is not None and declared.space == Space.LDS


def _lds_of(function: Entity, outline: Outline) -> list[str]:
    return [name for name in normal_form(function).symbols if _is_lds(outline.by_name.get(name))]
