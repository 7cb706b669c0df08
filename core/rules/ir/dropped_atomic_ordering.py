"""An `atomicrmw` whose ordering `llc` would drop.

LLVM 22 compiles most of them to a bare `atom`, which is relaxed and covers only this GPU. ptxbuild
writes the ordering and scope that the IR asks for, so its PTX is right, but another tool's is not.

One case stays relaxed here too: `seq_cst` without a scope, in a module that clang wrote. That is
how clang spells CUDA's `atomicAdd` and the like, which are relaxed.

## Example

```llvm
define ptx_kernel void @publish(ptr %data, ptr %flag) {
  store i32 42, ptr %data
  %old = atomicrmw add ptr %flag, i32 1 syncscope("device") release
  ret void
}
```

## Fix

If other tools compile the file too, say it with a fence.

```llvm
define ptx_kernel void @publish(ptr %data, ptr %flag) {
  store i32 42, ptr %data
  fence syncscope("device") release
  %old = atomicrmw add ptr %flag, i32 1 syncscope("device") monotonic
  ret void
}
```
"""

from bisect import bisect_left
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.atomics import Atomic, is_meant_relaxed, weakened_atomics
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, instructions
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

# The operations that PTX has. LLVM makes a loop of the others, and orders that.
_WORDS = ("i32", "i64")
_NATIVE = {
    **dict.fromkeys(("add", "sub", "min", "max", "umin", "umax"), _WORDS),
    **dict.fromkeys(("and", "or", "xor"), ("i8", "i16", *_WORDS)),
    **dict.fromkeys(("uinc_wrap", "udec_wrap"), ("i32",)),
    "xchg": (*_WORDS, "float", "double", "ptr"),
    "fadd": ("half", "bfloat", "float", "double"),
}


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    for atomic in weakened_atomics(function, context.outline, context.target):
        is_native = str(atomic.value).partition(" ")[0] in _NATIVE.get(atomic.operation, ())
        if atomic.ordering == "monotonic" or not is_native or _is_fenced(atomic, function):
            continue
        if is_relaxed := is_meant_relaxed(atomic, context.outline):
            message = (
                "clang writes `seq_cst` for CUDA's relaxed atomics, so this one is relaxed;"
                " if other memory must be ordered with it, add a fence"
            )
        else:
            message = f"`llc` 22 drops `{atomic.ordering}` here; ptxbuild's PTX keeps it"
        yield Finding(function, atomic.span, message, is_hint=is_relaxed)


def _is_fenced(atomic: Atomic, function: Entity) -> bool:
    listed = instructions(function)
    index = bisect_left(listed, atomic.span.start, key=lambda each: each.start)
    before, after = listed[max(index - 1, 0) : index], listed[index + 1 : index + 2]
    is_released = atomic.ordering == "acquire" or any(map(_is_fence, before))
    return is_released and (atomic.ordering == "release" or any(map(_is_fence, after)))


def _is_fence(instruction: Instruction) -> bool:
    return instruction.opcode == "fence" or instruction.callee.startswith(
        ("@llvm.nvvm.membar", "@llvm.nvvm.fence")
    )


RULE = Rule(Severity.HINT, in_function=_find, vendor=Vendor.NVIDIA)
