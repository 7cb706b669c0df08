"""A symbol whose name PTX cannot spell.

A PTX name has only letters, digits, `_` and `$`, and does not start with a digit. LLVM replaces
other characters in internal names, but must keep those that the host or a linker looks up.

## Example

```llvm
define ptx_kernel void @blas.scale() {
  ret void
}
```

## Fix

Rename it, here and in the host program. A symbol that only this module uses can be `internal`.

```llvm
define ptx_kernel void @blas_scale() {
  ret void
}
```
"""

import re
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Edit
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.symbols import has_local_linkage, is_imported, is_intrinsic, mentions
from ptxbuild.core.ir.tokens import bare
from ptxbuild.core.ptx.tokens import private_name
from ptxbuild.core.rules.ir_context import Change, Context, Finding, Repair
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_LEGAL = re.compile(r"(?!WARP_SZ\Z)(?:[A-Za-z][\w$]*|[_$][\w$]+)", re.ASCII)


def _find(context: Context) -> Iterator[Finding]:
    functions = context.outline.all(Kind.DEFINITION, Kind.DECLARATION, Kind.ALIAS)
    for entity in (*functions, *context.variables):
        if _is_legal(entity) or entity.name in context.libraries.names:
            continue
        if _is_left_out(entity, context) or context.may_be_dropped(entity):
            continue
        name = bare(entity.name)
        legal = re.sub(r"[^\w$]|\A(?=\d|WARP_SZ\Z|.\Z)", "_", name, flags=re.ASCII)
        message = (
            f"`{name}` is not a legal name in PTX, which allows letters, digits, `_` and `$`;"
            f" rename it, say to `{legal}`"
        )
        is_free = f"@{legal}" not in context.outline.by_name
        repair = Repair(f"Rename it to `{legal}`", _renames(entity.name, f"@{legal}", context))
        yield Finding(entity, None, message, [repair] * is_free)


def _is_left_out(symbol: Entity, context: Context) -> bool:
    """Whether it is unused, and of a kind that reaches the PTX only if something uses it."""
    if symbol.kind is Kind.DECLARATION:
        return symbol.name not in context.module.used_symbols
    declared = context.variables.get(symbol)
    needs_a_user = "private" in declared.keywords if declared else is_imported(symbol)
    return needs_a_user and context.users.get(symbol.name) == [symbol]


@fact
def _is_legal(symbol: Entity) -> bool:
    name = bare(symbol.name).removeprefix("\1")
    if _LEGAL.fullmatch(name) or not name or symbol.name[1:].isdigit() or is_intrinsic(symbol.name):
        return True
    return has_local_linkage(symbol) and _LEGAL.fullmatch(private_name(name)) is not None


def _renames(old: str, new: str, context: Context) -> list[Change]:
    users = context.users.get(old, ())
    return [(user, Edit(*name.span, new)) for user in users for name in mentions(user)[old]]


RULE = Rule(Severity.ERROR, in_module=_find, vendor=Vendor.NVIDIA)
