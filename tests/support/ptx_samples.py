"""Spells out the instructions that the reference's pages show, and asks ptxas about them."""

import itertools
import math
import re
import subprocess
from collections import defaultdict
from typing import NamedTuple

from ptxbuild.core.reference import ptx
from ptxbuild.core.reference.ptx_forms import INSTRUCTIONS, forms_of
from ptxbuild.core.reference.ptx_syntax import syntax
from ptxbuild.core.targets.nvptx import format_version, generation
from support.ptx_operands import declarations, instruction

# ptxas checks most things while it parses. An error at the end spares it the rest.
_STOPPER = "mov.b32 undeclared, 0;"
_BATCH = 4000  # It gives up after some thousands of errors.
_ERROR = re.compile(r"samples\.ptx, line (\d+); (error|fatal) *: (.*)")
# Each instruction is on at least one of these.
_PLATFORMS = [("sm_100a", 90), ("sm_120a", 90), ("sm_90a", 90), ("sm_103a", 90)]
_PLATFORMS += [("sm_75", 63), ("sm_70", 62)]


class Line(NamedTuple):
    """One line of a page's signature."""

    slots: list[list[str]]  # The texts that each piece of the opcode can have.
    operands: str

    def opcodes(self):
        return map("".join, itertools.product(*self.slots))

    def some_opcodes(self, count, generator):
        """All if they are few. Otherwise about `count`, which have every choice among them."""
        if math.prod(map(len, self.slots)) <= count:
            return list(self.opcodes())
        count = max(count, *map(len, self.slots))
        columns = [generator.sample((slot * count)[:count], count) for slot in self.slots]
        return list(map("".join, zip(*columns, strict=True)))

    def spell(self, opcode, with_optional=False):
        optional = r"\{(, \{\w+\}|, [\w()]+|[\w()]+, )\}"
        operands = re.sub(optional, r"\1" * with_optional, self.operands)
        return instruction(opcode, operands)


def lines_of(signature):
    for name, choices in re.findall(r"// (\.<\w+>) is (.*)", signature):
        signature = signature.replace(f"{{{name}}}", f"{{{choices}}}").replace(name, f"({choices})")
    for opcode, operands in re.findall(r"(?m)^(\w\S*) ?(.*?);(?:  //.*)?$", signature):
        pieces = re.findall(r"\{.*?\}|\(.*?\)|[^{(]+", opcode)
        slots = [[""] * (each[0] == "{") + each.strip("{}()").split("|") for each in pieces]
        yield Line(slots, operands)


def all_lines():
    """Every form of every instruction, as pages show them."""
    for name in INSTRUCTIONS.names():
        yield from lines_of(syntax(each for each in forms_of(name) if each.is_listed))


def spell(opcode, with_optional=False):
    """The instruction with the operands that the opcode's own page shows."""
    return next(lines_of(ptx.lookup(opcode).signature)).spell(opcode, with_optional)


class Assembler:
    def __init__(self, ptxas, folder):
        self._ptxas = ptxas
        self._folder = folder

    def errors(self, lines, arch, version, parse_only=True):
        """The errors for each of the lines, as statements of one kernel."""
        errors = []
        while len(errors) < len(lines):
            errors += self._first_errors(lines[len(errors) :][:_BATCH], arch, version, parse_only)
        return errors

    def _first_errors(self, lines, arch, version, parse_only):
        """Those of the lines that ptxas read: a syntax error stops it, and some lines crash it."""
        output = self._run("\n".join([*lines, _STOPPER * parse_only]), arch, version)
        errors = defaultdict(list)
        read = len(lines) if output.returncode == 0 else 0
        for line, severity, message in _ERROR.findall(output.stderr):
            index = int(line) - 2  # The first line holds the declarations.
            errors[index].append(message)
            if severity == "fatal" or index == len(lines):
                read = min(index + 1, len(lines))
        if read > 0:
            return [errors[index] for index in range(read)]
        if len(lines) == 1:
            return [errors[0] or [output.stderr or "ptxas crashed"]]
        halves = lines[: len(lines) // 2], lines[len(lines) // 2 :]
        return [each for half in halves for each in self.errors(half, arch, version, parse_only)]

    def refusals(self, lines, arch, version, parse_only=True):
        errors = self.errors(lines, arch, version, parse_only)
        return {line: each for line, each in zip(lines, errors, strict=True) if each}

    def refused_everywhere(self, lines):
        for arch, version in _PLATFORMS:
            lines = self.refusals(list(lines), arch, version)
        return lines

    def _run(self, body, arch, version):
        path = self._folder / "samples.ptx"
        path.write_text(
            f".version {format_version(version)} .target {arch} .address_size 64"
            " .func (.reg .b32 r) function(.reg .b32 x) { ret; } .func procedure() { ret; }"
            f" .entry kernel() {{ {declarations(body)}\n{body}\n}}"
        )
        # ptxas 13 makes no code for older GPUs, but takes PTX that is written for them.
        gpu = "sm_75" if generation(arch) < 75 else arch
        command = [self._ptxas, "-w", "-arch", gpu, "-o", self._folder / "samples.cubin", path]
        return subprocess.run(command, capture_output=True, text=True, check=False)
