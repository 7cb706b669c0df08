"""A data layout under which a type of this file has another size or other offsets than on the GPU.

The build always uses the target's layout, as `llc` does. A front end or optimiser that went by the
stated one has put fields at other offsets, and the two halves of the program disagree. Differences
that touch no type in the file are not reported.

## Example

```llvm
target datalayout = "e-i64:64-i128:64-n16:32:64"

define ptr @second(ptr %record) {
  %field = getelementptr { i64, i128 }, ptr %record, i32 0, i32 1
  ret ptr %field
}
```

## Fix

Give the front end the target's layout, or state none.

```llvm
define ptr @second(ptr %record) {
  %field = getelementptr { i64, i128 }, ptr %record, i32 0, i32 1
  ret ptr %field
}
```
"""

import re
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Edit
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.layout import DataLayout
from ptxbuild.core.ir.tokens import tokenize
from ptxbuild.core.ir.types import Form, Type, find_type, read_type
from ptxbuild.core.rules.ir_context import Context, Finding, Repair
from ptxbuild.core.rules.rule import Rule

_SPACES = (1, 3, 4, 5, 6, 7)
_PRIMITIVES = ("i1", "i8", "i16", "i32", "i64", "i128", "i256", "half", "float", "double", "ptr")
_VECTORS = ("<2 x i8>", "<2 x i16>", "<2 x i32>", "<3 x i32>", "<4 x i32>", "<8 x i32>")
_IN_MEMORY = r"\b(?:getelementptr|alloca|global|constant|byval)\b"


def _find(context: Context) -> Iterator[Finding]:
    text = context.outline.target_string(Kind.DATA_LAYOUT)
    if not text or text == context.target.data_layout:
        return
    entity = context.outline.all(Kind.DATA_LAYOUT)[-1]
    if difference := _difference(text, context):
        message = f"{difference}; the build uses the GPU's layout, so give that to the front end"
        edit = Edit(entity.text.index('"'), len(entity.text), f'"{context.target.data_layout}"')
        yield Finding(entity, None, message, [Repair("State the GPU's layout", [(entity, edit)])])


def _difference(text: str, context: Context) -> str | None:
    if "E" in text.split("-"):
        return "this layout is big-endian, and the GPU is little-endian"
    stated, actual = DataLayout(text, context.outline), context.layout
    spellings = (*_PRIMITIVES, *_VECTORS, *(f"ptr addrspace({space})" for space in _SPACES))
    samples = [typed.type for each in spellings if (typed := read_type(tokenize(each), 0))]
    differing = [each for each in samples if stated.shape(each) != actual.shape(each)]
    marks = [_mark(each) for each in differing]
    if not any(mark in context.outline.text for mark in marks):
        return None
    for used in (each for entity in context.outline.entities for each in _laid_out(entity)):
        theirs, ours = stated.shape(used), actual.shape(used)
        if theirs and ours and theirs.offsets != ours.offsets:
            offsets = [", ".join(map(str, shape.offsets)) for shape in (theirs, ours)]
            return f"the fields of `{used}` are at {offsets[0]} here, but {offsets[1]} on the GPU"
        if theirs and ours and theirs.size != ours.size:
            return f"`{used}` has {theirs.size} bytes here, but {ours.size} on the GPU"
    return None


def _mark(sample: Type) -> str:
    """Text that a file must have to use the type."""
    if sample.form is Form.POINTER:
        return f"addrspace({sample.number})" if sample.number else ""
    return "<" if sample.form is Form.VECTOR else sample.name


@fact
def _laid_out(entity: Entity) -> list[Type]:
    """The types whose size or offsets the entity relies on."""
    if entity.kind is Kind.TYPE:
        return [Type(Form.NAMED, entity.name)]
    types: dict[Type, None] = {}
    for line in re.findall(
        rf"(?:{_IN_MEMORY}|\bload(?= ptr)|\bstore(?= ptr))\(?([^\n;]*)", entity.text
    ):
        if typed := find_type(tokenize(line, 0, 1000)):
            types[typed.type] = None
    return list(types)


RULE = Rule(Severity.WARNING, in_module=_find)
