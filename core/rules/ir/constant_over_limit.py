"""More constant memory than a module may have.

All variables in `addrspace(4)` share 64 KiB, whether or not a kernel uses them. The padding that
their alignments need counts too.

## Example

```llvm
@table = addrspace(4) constant [20000 x float] zeroinitializer
```

## Fix

Keep large tables in global memory, where reads of a `constant` are cached too.

```llvm
@table = addrspace(1) constant [20000 x float] zeroinitializer
```
"""

from collections.abc import Iterable, Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.layout import Shape, round_up, type_body
from ptxbuild.core.ir.symbols import Variable, has_local_linkage
from ptxbuild.core.ir.tokens import bare
from ptxbuild.core.ir.types import Form
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.nvptx import DRIVER_FUNCTIONS, Space
from ptxbuild.core.targets.target import Vendor


def _find(context: Context) -> Iterator[Finding]:
    shapes = {
        entity: _as_declared_in_ptx(declared, shape, context)
        for entity, declared in context.variables_in(Space.CONSTANT)
        if declared.initializer
        and "private" not in declared.keywords
        and not context.may_be_dropped(entity)
        and (shape := context.layout.shape(declared.type))
    }
    sizes = {entity: shape.size for entity, shape in shapes.items()}
    if sum(size + alignment for size, alignment, _ in shapes.values()) <= nvptx.CONSTANT_LIMIT:
        return
    total, is_padded = 0, _has_known_order(shapes, context)
    for entity in sorted(shapes, key=has_local_linkage):  # ptxas places those last.
        total = round_up(total, shapes[entity].alignment if is_padded else 1) + sizes[entity]
    if total > nvptx.CONSTANT_LIMIT:
        largest = max(sizes, key=sizes.__getitem__)
        padding = total - sum(sizes.values())
        of_which = f", {padding} of them padding" if padding else ""
        message = (
            f"this module has {total} bytes of constant memory{of_which}, and"
            f" {nvptx.CONSTANT_LIMIT} are allowed; move `{largest.name}` to `addrspace(1)`"
        )
        yield Finding(largest, None, message)


def _as_declared_in_ptx(declared: Variable, shape: Shape, context: Context) -> Shape:
    """Its size and alignment in PTX, where a lone vector is not padded to a power of two."""
    size, type_ = shape.size, declared.type
    while type_.form is Form.NAMED and (body := type_body(context.outline.by_name[type_.name])):
        type_ = body
    if type_.form is Form.VECTOR:
        size = min(size, type_.number * context.layout.size(type_.parts[0]))
    return Shape(size, declared.alignment or shape.alignment)


def _has_known_order(constants: Iterable[Entity], context: Context) -> bool:
    """Whether the constants lie in the order of the file.

    A linker packs them anew, and LLVM moves one up that an earlier initialiser names.
    """
    outline = context.outline
    shared = {each.name for each, _ in context.variables_in(Space.SHARED)}
    needs_linker = any(bare(name) not in DRIVER_FUNCTIONS for name in context.unresolved - shared)
    return not needs_linker and not any(
        user.kind is Kind.VARIABLE and outline.start(user) < outline.start(each)
        for each in constants
        for user in context.users.get(each.name, ())
    )


RULE = Rule(Severity.ERROR, in_module=_find, vendor=Vendor.NVIDIA)
