"""Places and words what LLVM's verifier refuses."""

import re
from collections.abc import Iterator, Sequence

from ptxbuild.core.base.diagnostics import Diagnostic
from ptxbuild.core.base.edits import Span
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, instructions
from ptxbuild.core.ir.module import Module
from ptxbuild.core.ir.tokens import NAME, canonical, tokenize
from ptxbuild.core.languages.ir.operands import true_signature, wrong_count
from ptxbuild.core.languages.ir.probing import Culprit, Prober
from ptxbuild.core.languages.ir.reasons import culprit_span, plain_reason
from ptxbuild.core.tools.llvm.jobs import FailureKind

# A sentence, then the values that it is about.
_FINDING = re.compile(
    r"(?m)^([A-Za-z'\"].*)\n?((?:(?:\s|!|[<\[{]|(?:ptr|label|i\d+|half|float|double)\b).*\n?)*)"
)
_MISMATCHED_CALL = ("Intrinsic called with incompatible", "Invalid user of intrinsic")


def verifier_errors(module: Module, prober: Prober, culprit: Culprit) -> Iterator[Diagnostic]:
    error = culprit.error
    # With debug information, the parser verifies by itself and ends the process.
    is_verdict = error.kind is FailureKind.VERIFY or "Broken module" in error.reason
    findings = _FINDING.findall(error.reason.partition("LLVM ERROR")[0]) if is_verdict else []
    located = [
        Diagnostic("invalid-ir", *found)
        for sentence, values in findings[:20]
        if (found := _located(module, culprit.functions, sentence, values))
    ]
    yield from located
    if not located:
        message = _sentence(findings[0][0]) if findings else plain_reason(error)
        yield Diagnostic("invalid-ir", message, culprit_span(module, prober.pinpoint(culprit)))


def _sentence(text: str) -> str:
    if text.startswith("Instruction does not dominate all uses"):
        return "this uses a value that is not computed on every path that leads here"
    return (text[0].lower() + text[1:] if text[1:2].islower() else text).rstrip("!. ")


def _located(
    module: Module, functions: Sequence[Entity], sentence: str, values: str
) -> tuple[str, Span] | None:
    """The message and the place for a finding, if one of its values is in the text."""
    message = _sentence(sentence) + true_signature(values.partition("\n")[0])
    printed = [line for line in values.splitlines() if line.startswith("  ")]
    for line in reversed(printed) if "dominate" in sentence else printed:
        for function in functions:
            if instruction := _find_printed(function, line.strip()):
                if sentence.startswith(_MISMATCHED_CALL) and instruction.callee[:6] == "@llvm.":
                    message = _mismatch(instruction)  # LLVM says it twice.
                return message, module.written_span(function, instruction.span)
    if sentence.startswith(_MISMATCHED_CALL) and printed:
        return None  # The call is in another function, and is reported there.
    for name in re.findall(rf"(?m)^ptr(?: addrspace\(\d+\))? (@{NAME})", values):
        entity = module.outline.by_name.get(canonical(name))
        return message, module.name_span(entity) if entity else module.first_use(canonical(name))
    return None


def _mismatch(call: Instruction) -> str:
    other_types = f"this call's types are not the intrinsic's{true_signature(call.callee)}"
    return wrong_count(call) or other_types


def _find_printed(function: Entity, printed: str) -> Instruction | None:
    """The instruction that LLVM printed. Its spelling may differ, but not the names in it."""
    names = _names(printed)
    has_result = re.match(rf"%{NAME} = ", printed)
    words = printed.split()[:4]
    matches = [
        each
        for each in instructions(function)
        if (
            each.result == names[0]
            if has_result
            else each.opcode in words and _names(each.text) == names
        )
    ]
    exact = [each for each in matches if printed.startswith(" ".join(each.text.split()))]
    return next(iter(exact), None) or (matches[0] if len(matches) == 1 else None)


def _names(text: str) -> list[str]:
    return [canonical(token.text) for token in tokenize(text) if token.text[0] in "%@"]
