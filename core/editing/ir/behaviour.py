"""What a value or an instruction does on a GPU, and where the front end had it, as Markdown."""

from collections.abc import Iterator

from ptxbuild.core.editing.answers import Products
from ptxbuild.core.editing.ir.explanations import explanations
from ptxbuild.core.editing.ir.value_types import result_type
from ptxbuild.core.editing.markdown import code_span, paragraphs
from ptxbuild.core.editing.variation import describe_variation
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, Operand
from ptxbuild.core.ir.kernels import find_kernels
from ptxbuild.core.ir.locations import locations
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.pointers import Origin, accessed_pointer
from ptxbuild.core.ir.symbols import Parameter, parameter_positions, parameters
from ptxbuild.core.ir.tokens import Token
from ptxbuild.core.ir.trails import trail_ends
from ptxbuild.core.ir.types import Type
from ptxbuild.core.ir.variation import Dependence
from ptxbuild.core.targets import amdgpu, nvptx
from ptxbuild.core.targets.target import Target, Vendor

_WHY_LOST = {
    "load": "is loaded from memory",
    "inttoptr": "is made from an integer",
    "call": "is the result of a call",
}


def space_name(space: int, target: Target) -> str:
    spaces = nvptx.Space if target.vendor is Vendor.NVIDIA else amdgpu.Space
    names = {each.value: each.name.lower().replace("_", " ") for each in spaces}
    return names.get(space, "unknown").replace("lds", "LDS")


class Behaviour:
    """Describes the values and instructions of one function."""

    def __init__(self, outline: Outline, function: Entity, products: Products) -> None:
        self._outline = outline
        self._function = function
        self._products = products
        self._is_kernel = function.name in find_kernels(outline)
        self._dependence = Dependence(function, self._is_kernel)

    def of_parameter(self, name: str, parameter: Parameter) -> str:
        if not self._is_kernel:
            return self._threads("It", name)
        same = "It is **the same for all threads**, since the launch gives it."
        return paragraphs(same, self._pointee(name, parameter.type))

    def of_instruction(self, instruction: Instruction) -> str:
        return paragraphs(*self._facts(instruction))

    def _facts(self, instruction: Instruction) -> Iterator[str]:
        result, pointer = instruction.result, accessed_pointer(instruction)
        if result and instruction.opcode != "alloca":
            yield self._threads("The value", result)
            if computed := result_type(instruction, self._outline):
                yield self._pointee(result, computed)
        if pointer:
            yield self._threads("The address", pointer.name) if pointer.name else ""
            yield self._reach("The address", pointer)
        yield from explanations(self._outline, self._function, instruction, self._products)
        if places := locations(instruction, self._outline):
            yield "**From** " + ", inlined at ".join(code_span(str(each)) for each in places)

    def _threads(self, subject: str, name: str) -> str:
        cause, path = self._dependence.variation(name) or (None, [])
        return describe_variation(subject, cause, path[1:])

    def _pointee(self, name: str, stated: Type) -> str:
        token = [Token(name, 0)]
        return self._reach("It", Operand(stated, token, token))

    def _reach(self, subject: str, pointer: Operand) -> str:
        """Which memory a generic pointer leads to. Any other's type tells."""
        target = self._products.target
        if pointer.type.space != 0 or not target:
            return ""
        ends = trail_ends(self._function, pointer)
        spaces = {each: self._space(each, target) for each in ends}
        if lost := next((each for each in ends if not spaces[each]), None):
            opcode = lost.instruction.opcode if lost.instruction else ""
            is_passed = lost.name in parameter_positions(self._function)
            why = (
                "comes from the callers" if is_passed else _WHY_LOST.get(opcode, "hides its space")
            )
            end = code_span(lost.name) if lost.name else "a constant"
            return (
                f"{subject} is **generic, and may reach any memory**: its trail ends at {end},"
                f" which {why}. If you know the space, state it with an `addrspacecast`."
            )
        known = (f"**{spaces[e]} memory**, by way of {code_span(e.name)}" for e in ends[:4])
        is_mixed = len(set(spaces.values())) > 1
        outcome = " The GPU must tell them apart at each access." * is_mixed
        return f"{subject} reaches {', or '.join(known)}.{outcome}" if ends else ""

    def _space(self, end: Origin, target: Target) -> str | None:
        if end.is_stack:
            return "local" if target.vendor is Vendor.NVIDIA else "private"
        if end.space:
            return space_name(end.space, target)
        position = parameter_positions(self._function).get(end.name)
        if position is not None and self._is_kernel:
            words = {each.text for each in parameters(self._function)[position].tokens}
            return "parameter" if words & {"byval", "byref"} else "global"
        return "global" if end.name.startswith("@") else None
