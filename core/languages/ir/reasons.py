"""What to say about a failure of LLVM, and where."""

import re

from ptxbuild.core.base.diagnostics import WHOLE_FILE
from ptxbuild.core.base.edits import Span
from ptxbuild.core.ir.module import Module
from ptxbuild.core.languages.ir.probing import Culprit
from ptxbuild.core.tools.llvm.jobs import FailureKind, JobError

_PREFIXES = re.compile(r"LLVM ERROR: |error: |<unknown>:0:0: |in function \S+ [^:]*\): ")
_ASSERTION = re.compile(r"(\w+)\.(?:cpp|h):\d+: .*Assertion [`'](.*)' failed")
_UNREACHABLE = re.compile(r"(?:(.*)\n)?UNREACHABLE executed at .*?(\w+)\.(?:cpp|h):\d+")


def plain_reason(error: JobError) -> str:
    """LLVM's reason in one line, without the paths of the machine that built LLVM."""
    if error.kind is FailureKind.LIMIT:
        return error.reason
    if "Segmentation fault" in error.reason:
        return f"{error.reason}, perhaps on IR that is nested tens of thousands deep"
    if assertion := _ASSERTION.search(error.reason):
        explanation = "".join(re.findall(r'"([^"]*)"', assertion[2])) or assertion[2]
        return f"LLVM gave up in {assertion[1]}: {explanation.rstrip('.!')}"
    if unreachable := _UNREACHABLE.search(error.reason):
        return f"LLVM gave up in {unreachable[2]}: {unreachable[1] or 'a case it does not handle'}"
    lines = error.reason.strip().splitlines() or ["LLVM gave no reason"]
    line = next((line for line in lines if "error" in line.lower()), lines[0])
    return _PREFIXES.sub("", line).rstrip(".!")


def culprit_span(module: Module, culprit: Culprit) -> Span:
    if culprit.entity and culprit.instruction:
        return module.written_span(culprit.entity, culprit.instruction.span)
    named = [f for f in culprit.functions if f"'{f.name[1:]}'" in culprit.error.reason]
    entity = culprit.entity or next(iter(named or culprit.functions), None)
    return module.name_span(entity) if entity else WHOLE_FILE
