"""Says which operands an instruction or an intrinsic takes, for a message about wrong ones."""

import re

from ptxbuild.core.ir.instructions import Instruction
from ptxbuild.core.ir.tokens import bare
from ptxbuild.core.reference import ir
from ptxbuild.core.reference.intrinsics import Intrinsic, find_intrinsic
from ptxbuild.core.reference.lookup import lookup


def instruction_form(opcode: str) -> str:
    """The end of a message, with the way that an instruction is written. It may be empty."""
    entry = ir.lookup(opcode)
    forms = [line.strip() for line in entry.signature.split("\n")] if entry else []
    forms = [line for line in forms if re.search(rf"\b{opcode}\b", line)]
    return f"; write it as in {' or '.join(f'`{each}`' for each in forms[:2])}" if forms else ""


def true_signature(printed: str) -> str:
    """The end of a message about the intrinsic that a text starts with. It may be empty."""
    name = re.match(r"(?:ptr )?@(llvm\.[\w.]+)", printed)
    intrinsic = find_intrinsic(name[1]) if name else None
    if name is None or intrinsic is None:
        return ""
    return f"; LLVM 22 declares it as `{_declaration(name[1], intrinsic)}`"


def wrong_count(call: Instruction) -> str | None:
    """The message for a call that gives an intrinsic too many operands, or too few."""
    name = bare(call.callee)
    intrinsic = find_intrinsic(name) if name.startswith("llvm.") else None
    if intrinsic is None or {"...", "vararg"} & set(intrinsic.parameters):
        return None
    wanted, given = len(intrinsic.parameters), len(call.arguments)
    if wanted == given:
        return None
    takes = f"{wanted} operand{'s' * (wanted > 1)}" if wanted else "no operands"
    return f"this intrinsic takes {takes}, not {given}: `{_declaration(name, intrinsic)}`"


def _declaration(name: str, intrinsic: Intrinsic) -> str:
    """Its header, with the operands' names where the reference has them."""
    entry = lookup(name)
    if entry and entry.signature.startswith("declare "):
        return " ".join(entry.signature.split()[1:]).replace("( ", "(").replace(" )", ")")
    return f"{intrinsic.result} @{intrinsic.name}({', '.join(intrinsic.parameters)})"
