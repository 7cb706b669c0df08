"""NVVM's shuffle and vote, which take a mode where LLVM has an intrinsic for each."""

from collections.abc import Iterator

from ptxbuild.core.base.edits import Edit
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import Instruction, instructions_with
from ptxbuild.core.ir.tokens import integer, span_of
from ptxbuild.core.ir.upgrades.upgrade import Upgrade, from_text_alone

MODAL_INTRINSICS = {
    "llvm.nvvm.shfl.sync.i32": [
        f"llvm.nvvm.shfl.sync.{mode}.i32p" for mode in ("idx", "up", "down", "bfly")
    ],
    "llvm.nvvm.vote.sync": [
        f"llvm.nvvm.vote.{mode}.sync" for mode in ("all", "any", "uni", "ballot")
    ],
}
_PATTERN = r"llvm\.nvvm\.(?:shfl\.sync\.i32|vote\.sync)(?![\w.])"
_PAIR = "{ i32, i1 }"


def _modal_calls(entity: Entity) -> Iterator[Edit]:
    if entity.kind is Kind.DECLARATION and entity.name[1:] in MODAL_INTRINSICS:
        yield Edit(0, len(entity.text), "")
    for instruction in instructions_with(entity, _PATTERN):
        if statements := _expand(instruction, entity.text):
            yield Edit(*instruction.span, "\n  ".join(statements))


def _expand(instruction: Instruction, text: str) -> list[str]:
    variants, call = MODAL_INTRINSICS.get(instruction.callee[1:]), instruction.call
    is_closed = call and call.closing < len(instruction.tokens)
    if not (variants and call and is_closed) or len(call.arguments) < 3:
        return []
    mask, mode, *rest = (text[slice(*span_of(argument.tokens))] for argument in call.arguments)
    attachments = text[instruction.tokens[call.closing].end : instruction.span.end]
    arguments = f"({', '.join([mask, *rest])}){attachments}"
    name = f"%mode.{instruction.start}"
    result = f"{instruction.result} = " if instruction.result else ""

    constant = integer(call.arguments[1].name)
    if constant is not None:
        return _variant(variants[constant], arguments, name, result) if 0 <= constant < 4 else []
    # Neither operation has side effects, so with a computed mode all four can run.
    statements = _variant(variants[0], arguments, f"{name}.0", f"{name}.upto0 = ")
    for index in (1, 2, 3):
        statements += _variant(
            variants[index], arguments, f"{name}.{index}", f"{name}.of{index} = "
        )
        statements += [
            f"{name}.is{index} = icmp eq {mode}, {index}",
            f"{result if index == 3 else f'{name}.upto{index} = '}select i1 {name}.is{index},"
            f" {_PAIR} {name}.of{index}, {_PAIR} {name}.upto{index - 1}",
        ]
    return statements


def _variant(intrinsic: str, arguments: str, temporary: str, assignment: str) -> list[str]:
    if ".shfl." in intrinsic:
        return [f"{assignment}call {_PAIR} @{intrinsic}{arguments}"]
    vote_type, field = ("i32", 0) if ".ballot." in intrinsic else ("i1", 1)
    return [
        f"{temporary} = call {vote_type} @{intrinsic}{arguments}",
        f"{assignment}insertvalue {_PAIR} zeroinitializer, {vote_type} {temporary}, {field}",
    ]


UPGRADES = (
    Upgrade(
        "a shuffle or vote, whose mode is now part of its name",
        ".sync",
        _PATTERN,
        from_text_alone(_modal_calls),
    ),
)
