"""Reads a kernel into one list of instructions, with those of the functions that it calls."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from ptxbuild.core.flow.code.effects import call_effect, effect_of
from ptxbuild.core.flow.code.kernels import Kernel, Position
from ptxbuild.core.flow.code.variables import Variable, declared, integer
from ptxbuild.core.ptx.opcodes import Opcode, parse_opcode
from ptxbuild.core.ptx.tokens import NAME

MAX_INSTRUCTIONS = 200_000
_DEEPEST_CALL = 32
_TOO_LARGE = f"has more than {MAX_INSTRUCTIONS:,} instructions"
_UNREADABLE = "has an instruction that could not be followed"
_MARK = "$$"  # It starts the suffix that makes a name of an inner scope unique.

_STATEMENT = re.compile(
    rf"[\s;]*+(?:\.loc\b.*+|({NAME})\s*+:(?!:)|([{{}}])|(\.[^;]*+)"
    rf"|(?:@\s*+(!?)\s*+({NAME})\s*+)?([a-z][\w:]*+(?>(?:\s*+\.[\w:]++)*))([^;]*+))"
)
_DECLARATION = re.compile(r"\.(?:reg|param|shared|local|const|global|extern)\b")
_TABLE = re.compile(r"\s*\.branchtargets\b([^;]*)")
_OPERAND = re.compile(r"(?>(?:[^,{\[(]++|\{[^}]*+\}?|\[[^\]]*+\]?|\([^)]*+\)?)+)")
_NAME = re.compile(rf"(?<![\w$.]){NAME}")
_LIST = re.compile(r"\(([^()]*)\)")
_PLACE = re.compile(r"\[([^+\]-]*)\+?([^\]]*)\]")
_WITHOUT_RESULT = frozenset({"bra", "call", "nanosleep", "pmevent", "setmaxnreg", "stackrestore"})


class UnfollowableError(Exception):
    """The kernel is beyond what can be followed. The message goes on from the kernel's name."""


@contextmanager
def refusing_odd_instructions() -> Iterator[None]:
    """Turns what an instruction with the wrong operands raises into UnfollowableError."""
    try:
        yield
    except (LookupError, TypeError, ValueError, ArithmeticError) as error:
        raise UnfollowableError(_UNREADABLE) from error


class Instruction:
    """An instruction whose names are unique in the kernel. Its operands have no white space."""

    __slots__ = (
        *("effect", "function", "guard", "is_negated", "offset"),
        *("opcode", "operands", "results", "target"),
    )

    def __init__(self, opcode: Opcode, operands: list[str], function: str, offset: int) -> None:
        self.opcode = opcode
        self.operands = operands
        self.function = function
        self.offset = offset  # In the function's code.
        self.effect = call_effect(operands) if opcode.name == "call" else effect_of(opcode)
        self.results = _results(opcode, operands)  # The registers that it sets.
        self.guard = ""
        self.is_negated = False
        self.target = -1  # For a branch, the index of the instruction that it leads to.

    @property
    def inputs(self) -> list[str]:
        """The names that it reads, but for its guard."""
        return _NAME.findall(",".join(self.operands[bool(self.results) :]))


class Listing(NamedTuple):
    """All that a kernel may run."""

    kernel: Kernel
    instructions: list[Instruction]
    variables: dict[str, Variable]  # By the names that the instructions have for them.
    own_registers: list[str]  # Those that a person declared, and not a compiler.

    def may_name_own_register(self, instruction: Instruction) -> bool:
        return not self.kernel.is_generated or _MARK in "".join(instruction.operands)

    def position(self, instruction: Instruction) -> Position:
        code = self.kernel.symbols[instruction.function].code
        return Position(instruction.function, code.count("\n", 0, instruction.offset))


def read_kernel(kernel: Kernel) -> Listing:
    """The kernel's instructions, with its callees' in place. Raises UnfollowableError."""
    return _Reader(kernel).read()


def declared_name(register: str) -> str:
    """What the PTX calls one of a listing's registers."""
    return register.partition(_MARK)[0]


def elements(operand: str) -> list[str]:
    """The parts of an operand such as `{a,b}`, `(a,b)` or `a|b`."""
    return re.findall(r"[^{}(),|]+", operand)


@lru_cache(maxsize=1 << 14)
def base_and_offset(operand: str) -> tuple[str, int]:
    """The base and the offset of an address such as `[%rd1+-4]`. Raises UnfollowableError."""
    if not (match := _PLACE.match(operand)):
        raise UnfollowableError(_UNREADABLE)
    terms = (match[2] or "0").split("+")
    return match[1], sum(math.prod(map(_factor, each.split("*"))) for each in terms)


def _factor(literal: str) -> int:
    if (number := integer(literal)) is None:
        raise UnfollowableError(_UNREADABLE)
    return number


class _Scope(NamedTuple):
    """What the names mean between a pair of braces."""

    names: dict[str, str]
    labels: tuple[dict[str, int], ...]  # The innermost last.
    suffix: str  # It makes the names that are declared here unique.


class _Reader:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._instructions: list[Instruction] = []
        self._variables: dict[str, Variable] = {}
        self._own_registers: list[str] = []
        self._suffixes = (f"{_MARK}{number}" for number in count())
        self._callers: list[str] = []

    def read(self) -> Listing:
        kernel = self._kernel
        statements = [each.code for each in kernel.symbols.values() if not each.is_function]
        for statement in (*statements, *_formals(kernel.symbols[kernel.name].code, kernel.name)[1]):
            for name, variable, _, points_to_shared in declared(statement):
                if variable:
                    self._variables[name] = variable
                if points_to_shared:
                    self._variables[name + _MARK] = Variable(name, "shared", None, is_argument=True)
        self._read_body(kernel.name, _Scope({}, ({},), ""))
        self._add("exit", [], kernel.name, len(kernel.symbols[kernel.name].code))
        return Listing(kernel, self._instructions, self._variables, self._own_registers)

    def _read_body(self, function: str, scope: _Scope) -> None:
        code, scopes, instructions = (
            self._kernel.symbols[function].code,
            [scope],
            self._instructions,
        )
        branches: list[tuple[Instruction, _Scope]] = []
        tables: dict[str, list[str]] = {}  # The targets of indexed branches.
        position = code.index("{") + 1
        while scopes and (statement := _STATEMENT.match(code, position)):
            position, scope = statement.end(), scopes[-1]
            label, brace, directive, negation, guard, spelling, rest = statement.groups()
            if spelling:
                opcode = parse_opcode(
                    spelling if spelling.isprintable() else "".join(spelling.split())
                )
                if opcode.name == "ret" and self._callers:
                    opcode = parse_opcode(
                        "bra"
                    )  # To the label without a name, which ends the function.
                operands = _operands(rest, {} if opcode.name == "bra" else scope.names)
                added = Instruction(opcode, operands, function, statement.start(6))
                if guard:
                    added.guard, added.is_negated = scope.names.get(guard, guard), bool(negation)
                if opcode.name == "brx":
                    branches += ((each, scope) for each in self._add_cases(added, tables))
                    continue
                if opcode.name == "bra":
                    branches.append((added, scope))
                self._append(added)
            elif label:
                scope.labels[-1][label] = len(instructions)
                if table := _TABLE.match(code, position):
                    tables[label] = "".join(table[1].split()).split(",")
            elif brace == "{":
                scopes.append(_Scope(dict(scope.names), (*scope.labels, {}), next(self._suffixes)))
            elif brace:
                scopes.pop()
            elif directive and _DECLARATION.match(directive):
                self._declare(directive, scope, function)
        if scopes or len(instructions) > MAX_INSTRUCTIONS:
            raise UnfollowableError(_UNREADABLE if scopes else _TOO_LARGE)
        scope.labels[0][""] = len(instructions)
        for branch, (_, labels, _) in branches:
            label = "".join(branch.operands)
            if (inner := next((e for e in reversed(labels) if label in e), None)) is None:
                raise UnfollowableError(_UNREADABLE)
            branch.target = inner[label]

    def _add_cases(self, jump: Instruction, tables: Mapping[str, list[str]]) -> list[Instruction]:
        """Adds a comparison and a branch for each target of a `brx.idx`, and gives the branches."""
        index, table = jump.operands
        if jump.guard or table not in tables:
            raise UnfollowableError(_UNREADABLE)
        branches = []
        for number, label in enumerate(tables[table]):
            guard = "case" + next(self._suffixes) if number + 1 < len(tables[table]) else ""
            if guard:
                self._add("setp.eq.u32", [guard, index, str(number)], jump.function, jump.offset)
            branches.append(self._add("bra", [label], jump.function, jump.offset))
            branches[-1].guard = guard
        return branches

    def _declare(self, statement: str, scope: _Scope, function: str) -> None:
        for name, variable, registers, _ in declared(statement):
            if variable and variable.space != "param":
                # Each call of a function finds the same variables.
                scope.names[name] = name + _MARK + function if scope.suffix else name
                self._variables[scope.names[name]] = variable
            elif (registers or 0) > MAX_INSTRUCTIONS:
                raise UnfollowableError(_TOO_LARGE)
            elif scope.suffix or not self._kernel.is_generated:
                names = [name] if registers is None else [f"{name}{n}" for n in range(registers)]
                scope.names.update((each, each + scope.suffix) for each in names if scope.suffix)
                is_in_assembly = len(scope.labels) > 1
                if not variable and (is_in_assembly or not self._kernel.is_generated):
                    self._own_registers += (each + scope.suffix for each in names)

    def _append(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        if (
            opcode.space == "param"
            and opcode.name in ("ld", "st")
            and len(instruction.operands) == 2
        ):
            self._pass_argument(instruction)
        elif opcode.name != "call" or not self._inline(instruction):
            self._instructions.append(instruction)

    def _pass_argument(self, access: Instruction) -> None:
        """Adds an access to a parameter. That of a call becomes a move to or from a register."""
        opcode, is_store = access.opcode, access.opcode.name == "st"
        values, address = reversed(access.operands) if is_store else access.operands
        base, offset = base_and_offset(address)
        if base + _MARK in self._variables and not is_store:
            self._add("mov.b64", [values, base + _MARK], access.function, access.offset)
            return
        if base in self._variables or base.startswith("%"):
            self._instructions.append(access)
            return
        for index, value in enumerate(elements(values)):
            slot = f"{base}${offset + index * opcode.bits // 8}${max(opcode.bits, 32)}"
            operands = [slot, value] if is_store else [value, slot]
            move = self._add(f"mov.b{opcode.bits}", operands, access.function, access.offset)
            move.guard, move.is_negated = access.guard, access.is_negated

    def _inline(self, call: Instruction) -> bool:
        """Adds the callee's instructions in place of a call, if they are known."""
        results = call.results
        name, arguments, *_ = *call.operands[bool(results) :], "", ""
        callee = self._kernel.symbols.get(name)
        is_too_deep = name in self._callers or len(self._callers) > _DEEPEST_CALL
        if not callee or not callee.code.endswith("}") or is_too_deep:
            return False
        if call.guard:
            skip = self._add("bra", [], call.function, call.offset)
            skip.guard, skip.is_negated = call.guard, not call.is_negated
        scope = _Scope({}, ({},), next(self._suffixes))
        returned, taken = _formals(callee.code, name)
        copied_out = self._bind(returned, results, scope)
        for own, actual in self._bind(taken, elements(arguments), scope):
            self._add("mov.b64", [own, actual], call.function, call.offset)
        self._callers.append(name)
        self._read_body(name, scope)
        self._callers.pop()
        for own, actual in copied_out:
            self._add("mov.b64", [actual, own], call.function, call.offset)
        if call.guard:
            skip.target = len(self._instructions)
        return True

    @staticmethod
    def _bind(formals: list[str], actuals: list[str], scope: _Scope) -> list[tuple[str, str]]:
        """Gives the callee the caller's parameters, and returns the registers to be copied."""
        registers = []
        names = (each for formal in formals for each in declared(formal))
        for (name, variable, *_), actual in zip(names, actuals, strict=False):
            scope.names[name] = actual if variable else name + scope.suffix
            registers += [] if variable else [(scope.names[name], actual)]
        return registers

    def _add(self, spelling: str, operands: list[str], function: str, offset: int) -> Instruction:
        self._instructions.append(Instruction(parse_opcode(spelling), operands, function, offset))
        return self._instructions[-1]


def _results(opcode: Opcode, operands: list[str]) -> list[str]:
    if not operands or (first := operands[0])[:1] in "[0123456789":
        return []
    if opcode.name == "call":
        return elements(first) if first[0] == "(" else []
    if opcode.name in _WITHOUT_RESULT or (
        opcode.name in ("bar", "barrier") and not opcode.has("red")
    ):
        return []
    return elements(first) if "{" in first or "|" in first else [first]


def _operands(text: str, names: Mapping[str, str]) -> list[str]:
    text = "".join(text.split())
    if names:
        text = _NAME.sub(lambda name: names.get(name[0], name[0]), text)
    return _OPERAND.findall(text) if "{" in text or "(" in text or not text else text.split(",")


def _formals(code: str, name: str) -> tuple[list[str], list[str]]:
    """The declarations of a function's results, and those of its parameters."""
    header = code[: code.index("{")]
    sides = re.split(rf"(?<![\w$.]){re.escape(name)}(?![\w$])", header, maxsplit=1)
    results, parameters = (["", *_LIST.findall(each)][-1].split(",") for each in sides)
    return results, parameters
