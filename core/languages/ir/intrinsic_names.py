"""Catches `llvm.*` names that LLVM does not know. It would compile them as calls to nowhere."""

import re

from ptxbuild.core.base.diagnostics import Diagnostic, Fix
from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.base.suggestions import closest
from ptxbuild.core.ir.entity import Kind
from ptxbuild.core.ir.module import Module
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import is_intrinsic
from ptxbuild.core.ir.tokens import bare
from ptxbuild.core.reference.intrinsics import find_intrinsic, intrinsic_names
from ptxbuild.core.tools.llvm.jobs import JobError, Reprint
from ptxbuild.core.tools.runner import Runner

_MAX_NAMES = 20  # Each costs a search of the module, and of all names for a near one.
_CUDA_NAMES = {
    "threadidx": "tid",
    "blockidx": "ctaid",
    "blockdim": "ntid",
    "griddim": "nctaid",
    "syncthreads$": "barrier.cta.sync.aligned.all",
}


def find_unknown_intrinsics(module: Module, runner: Runner) -> list[Diagnostic]:
    outline = module.outline
    doubtful = [
        declaration
        for declaration in outline.all(Kind.DECLARATION)
        if is_intrinsic(declaration.name)
        and declaration.name in module.used_symbols
        and not find_intrinsic(bare(declaration.name))
    ]
    if not doubtful:
        return []
    # Many are old names that LLVM upgrades as it reads them. The unknown ones come back unchanged.
    text = "\n".join(entity.text for entity in (*outline.all(Kind.TYPE), *doubtful))
    try:
        printed = Outline(runner.cached(Keys.LLVM.of("reprint", text), lambda: Reprint(text)))
    except JobError:
        return []  # It is reported where the module itself is read.
    unknown = [each.name for each in doubtful if each.name in printed.by_name]
    found = [unknown_intrinsic(bare(name), module.first_use(name)) for name in unknown[:_MAX_NAMES]]
    if rest := unknown[_MAX_NAMES:]:
        more = f", nor {len(rest) - 1:,} more that this file calls" * (len(rest) > 1)
        message = f"LLVM 22 has no intrinsic `{bare(rest[0])}`{more}"
        found.append(Diagnostic("unknown-intrinsic", message, module.first_use(rest[0])))
    return found


def unknown_intrinsic(name: str, span: Span) -> Diagnostic:
    message = f"LLVM 22 has no intrinsic `{name}`"
    if re.fullmatch(r"llvm\.nvvm\.read\.ptx\.sreg\.envreg-?\d+", name):
        return Diagnostic("unknown-intrinsic", f"{message}; they go from envreg0 to envreg31", span)
    meant = _meant_by(name)
    if meant is None:
        return Diagnostic("unknown-intrinsic", message, span)
    fix = Fix(f"Call `{meant}`", (Edit(*span, "@" + meant),))
    return Diagnostic(
        "unknown-intrinsic", f"{message}; did you mean `{meant}`?", span, fixes=(fix,)
    )


def _meant_by(name: str) -> str | None:
    for cuda_name, ptx_name in _CUDA_NAMES.items():
        name = re.sub(cuda_name, ptx_name, name, flags=re.IGNORECASE)
    known = intrinsic_names()
    # Comparing whole names would favour any that merely share the long prefix.
    family = name[:200].rpartition(".")[0]
    while family and not any(each.startswith(family + ".") for each in known):
        family = family.rpartition(".")[0]
    siblings = [each for each in known if each.startswith(family + ".")]
    ending = closest(name[len(family) + 1 :], (each[len(family) + 1 :] for each in siblings))
    return f"{family}.{ending}" if ending else closest(name, siblings)
