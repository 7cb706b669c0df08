"""Turns the refusals of LLVM's parser and verifier into diagnostics for each broken function."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from ptxbuild.core.base import source
from ptxbuild.core.base.diagnostics import Diagnostic, Fix, interrupted
from ptxbuild.core.base.edits import Edit, Rewrite, Span
from ptxbuild.core.base.facts import fact
from ptxbuild.core.base.suggestions import did_you_mean
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import OPCODES, Instruction, instructions
from ptxbuild.core.ir.module import Module
from ptxbuild.core.ir.stubs import with_body
from ptxbuild.core.ir.tokens import NAME, canonical, tokenize
from ptxbuild.core.languages.ir.intrinsic_names import unknown_intrinsic
from ptxbuild.core.languages.ir.probing import Culprit, Prober, stand_in
from ptxbuild.core.languages.ir.reasons import culprit_span, plain_reason
from ptxbuild.core.reference.intrinsics import find_intrinsic
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.llvm.jobs import FailureKind, JobError, Verify
from ptxbuild.core.tools.runner import Runner

MAX_SYNTAX_ERRORS = 100

_PARSE_ERROR = re.compile(r"<string>:(\d+):(\d+): error: (.*)")
# As pasting from a web page or a terminal leaves them, in the word that LLVM points at.
_STRAY_CHARACTER = re.compile(r"[-\w%@$.]*?([^\t\n -~])")
# A sentence, then the values that it is about.
_FINDING = re.compile(
    r"(?m)^([A-Za-z'\"].*)\n?((?:(?:\s|!|[<\[{]|(?:ptr|label|i\d+|half|float|double)\b).*\n?)*)"
)


def find_invalid_ir(
    module: Module, target: Target, suspects: Sequence[Entity], runner: Runner
) -> list[Diagnostic]:
    """What LLVM refuses outside bodies, and in those suspects not found valid before."""
    validity = (module.epoch, target.triple, target.short_pointers)
    if "blockaddress" not in module.outline.text:  # That names the blocks of other functions.
        unchecked = [each for each in suspects if validity not in _valid_under(each)]
        if suspects and not unchecked:
            return []
        suspects = unchecked
    found: list[Diagnostic] = []
    replaced: dict[Entity, str] = {}
    prober = Prober(module, target, runner, Verify, replaced)
    while len(found) < MAX_SYNTAX_ERRORS:
        variant = prober.variant(suspects)
        error = runner.failure(Verify(variant.text, target))
        # Stand-ins for anything but bodies can upset the verifier by themselves.
        is_faithful = all(text.startswith("define") for text in replaced.values())
        intact = [function for function in suspects if function not in replaced]
        if error is None:
            for function in intact if is_faithful else ():
                _valid_under(function)[:] = [validity]
            break
        if error.kind is FailureKind.LIMIT:
            return [*found, interrupted(error.reason)]
        if error.kind is not FailureKind.PARSE:
            for culprit in prober.narrow(intact, error) if is_faithful else ():
                found += _verifier_errors(module, prober, culprit)
            break
        offset, message = _parse_error(error, variant)
        entity, offset, message = _blame_open_body(module, replaced, offset, message)
        found.append(_syntax_error(module, entity, offset, message))
        if entity is None or entity in replaced:
            break
        in_body = entity.body_start and offset > module.outline.start(entity) + entity.body_start
        text = (
            with_body(entity) if in_body else "" if "redefinition" in message else stand_in(entity)
        )
        if text is None:
            break
        replaced[entity] = text
    return list(dict.fromkeys(found))


@fact
def _valid_under(_function: Entity) -> list[object]:
    """The surroundings and the target with which LLVM last took the function, if it has."""
    return []


def _parse_error(error: JobError, variant: Rewrite) -> tuple[int, str]:
    match = _PARSE_ERROR.search(error.reason)
    if match is None:
        return 0, error.reason.strip()
    lines = source.Lines(variant.text)
    line = min(max(int(match[1]) - 2, 0), len(lines.starts) - 1)  # The worker adds a line.
    before = source.encode(lines[line])[: int(match[2]) - 1].decode(errors="surrogateescape")
    return variant.origin(lines.offset(line, len(before))), match[3]


def _blame_open_body(
    module: Module, replaced: dict[Entity, str], offset: int, message: str
) -> tuple[Entity | None, int, str]:
    """The entity, offset and message of an error. LLVM sees a lost brace only after a function."""
    outline = module.outline
    for function in outline.definitions:
        end = outline.span(function).end
        if function.is_unclosed and end <= offset and function not in replaced:
            last_line = outline.start(function) + function.text.rfind("\n") + 1
            return function, last_line, f"`{function.name}` has no closing brace after this line"
    return outline.entity_at(offset), offset, message


def _syntax_error(module: Module, entity: Entity | None, offset: int, message: str) -> Diagnostic:
    text = module.outline.text
    offset = min(offset, max(len(text.rstrip()) - 1, 0))  # The end of the file has no line to show.
    line_end = text.find("\n", offset)
    tokens = tokenize(text, offset, line_end if line_end >= 0 else None)[:1]
    span = module.rewrite.original_span(tokens[0].span if tokens else Span(offset, offset))
    word = tokens[0].text if tokens else ""
    if cast := _bitcast_between_spaces(module, offset, message):
        return cast
    if unknown := re.match(r"unknown intrinsic '(.*)'", message):
        return unknown_intrinsic(unknown[1], span)
    if stray := _STRAY_CHARACTER.match(text, offset):
        span = module.rewrite.original_span(Span(*stray.span(1)))
        name = unicodedata.name(stray[1], "a control code, or not UTF-8").lower()
        message = f"U+{ord(stray[1]):04X} ({name}) may stand only in quotes and comments"
    elif message.startswith("use of undefined") and word[:1] in ("%", "@"):
        message += did_you_mean(word, _names_like(word, module, entity))
    elif message == "expected instruction opcode" and text.startswith(("}", f"{word}:"), offset):
        message = "the block before this has no terminator, such as `br` or `ret`"
    elif message == "invalid intrinsic signature":
        message += _true_signature(word)
    elif message == "expected instruction opcode" and word.isalnum():
        message += did_you_mean(word, OPCODES)
    elif message == "floating point constant invalid for type":
        message += "; a literal must be exact in its type, so write its bits in hexadecimal"
    return Diagnostic("syntax-error", message, span)


def _bitcast_between_spaces(module: Module, offset: int, message: str) -> Diagnostic | None:
    text = module.outline.text
    start = text.rfind("bitcast", text.rfind("\n", 0, offset) + 1, offset + len("bitcast"))
    if start < 0 or not re.fullmatch(
        "invalid cast opcode for cast from 'ptr.*' to 'ptr.*'", message
    ):
        return None
    span = module.rewrite.original_span(Span(start, start + len("bitcast")))
    fix = Fix("Use `addrspacecast`", (Edit(*span, "addrspacecast"),))
    advice = "`bitcast` cannot change a pointer's address space; use `addrspacecast`"
    return Diagnostic("syntax-error", advice, span, fixes=(fix,))


def _names_like(word: str, module: Module, entity: Entity | None) -> Iterator[str]:
    if word[1:].isdigit():
        return
    yield from (name for name in module.outline.by_name if name[0] == word[0])
    if word[0] == "%" and entity and entity.kind is Kind.DEFINITION:
        yield from re.findall(f"%{NAME}", entity.head)
        for instruction in instructions(entity):
            yield from filter(None, (instruction.result, instruction.block))


def _verifier_errors(module: Module, prober: Prober, culprit: Culprit) -> Iterator[Diagnostic]:
    error = culprit.error
    # With debug information, the parser verifies by itself and ends the process.
    is_verdict = error.kind is FailureKind.VERIFY or "Broken module" in error.reason
    findings = _FINDING.findall(error.reason.partition("LLVM ERROR")[0]) if is_verdict else []
    located = [
        Diagnostic(
            "invalid-ir", _sentence(sentence) + _true_signature(values.partition("\n")[0]), span
        )
        for sentence, values in findings[:20]
        if (span := _span_of_values(module, culprit.functions, sentence, values))
    ]
    yield from located
    if not located:
        message = _sentence(findings[0][0]) if findings else plain_reason(error)
        yield Diagnostic("invalid-ir", message, culprit_span(module, prober.pinpoint(culprit)))


def _sentence(text: str) -> str:
    if text.startswith("Instruction does not dominate all uses"):
        return "this uses a value that is not computed on every path that leads here"
    return (text[0].lower() + text[1:] if text[1:2].islower() else text).rstrip("!. ")


def _true_signature(printed: str) -> str:
    name = re.match(r"(?:ptr )?@(llvm\.[\w.]+)", printed)
    intrinsic = find_intrinsic(name[1]) if name else None
    if intrinsic is None:
        return ""
    declared = f"{intrinsic.result} @{intrinsic.name}({', '.join(intrinsic.parameters)})"
    return f"; LLVM 22 declares it as `{declared}`"


def _span_of_values(
    module: Module, functions: Sequence[Entity], sentence: str, values: str
) -> Span | None:
    printed = [line for line in values.splitlines() if line.startswith("  ")]
    for line in reversed(printed) if "dominate" in sentence else printed:
        for function in functions:
            if instruction := _find_printed(function, line.strip()):
                return module.written_span(function, instruction.span)
    for name in re.findall(rf"(?m)^ptr(?: addrspace\(\d+\))? (@{NAME})", values):
        entity = module.outline.by_name.get(canonical(name))
        return module.name_span(entity) if entity else module.first_use(canonical(name))
    return None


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
