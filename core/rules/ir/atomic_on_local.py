"""An atomic operation on a thread's own stack.

PTX's atomics work only on global and shared memory. LLVM turns an `atomicrmw` into plain code when
it can see the `alloca`, but not a `cmpxchg`, and not one that is reached through a call.

## Example

```llvm
define void @bump(ptr %p) noinline {
  %old = atomicrmw add ptr %p, i32 1 monotonic
  ret void
}

define ptx_kernel void @tally() {
  %count = alloca i32
  call void @bump(ptr %count)
  ret void
}
```

## Fix

No other thread can see the stack, so use a plain load and store, or pass memory that is shared.

```llvm
define void @bump(ptr %p) noinline {
  %old = atomicrmw add ptr %p, i32 1 monotonic
  ret void
}

define ptx_kernel void @tally(ptr %count) {
  call void @bump(ptr %count)
  ret void
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import direct_calls, instructions_with
from ptxbuild.core.ir.pointers import ATOMICS, accessed_pointer, origin
from ptxbuild.core.ir.symbols import parameter_positions
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.nvptx import Space
from ptxbuild.core.targets.target import Vendor

_ATOMIC = "|".join(ATOMICS)
_ADVICE = "atomics work only on global and shared memory"


def _find(context: Context) -> Iterator[Finding]:
    functions = context.outline.definitions
    atomic = {each.name: set(found) for each in functions if (found := _atomic_parameters(each))}
    pending = [(name, position) for name, positions in atomic.items() for position in positions]
    for callee, position in pending:  # It grows as parameters turn out to be passed on.
        for caller in context.users.get(callee, ()):
            for call in direct_calls(caller).get(callee, ()):
                if position >= len(call.arguments):
                    continue
                source = origin(caller, call.arguments[position])
                if source.is_stack:
                    message = f"`{callee}` uses this stack pointer atomically, but {_ADVICE}"
                    yield Finding(caller, call.span, message)
                own = parameter_positions(caller).get(source.name)
                if own is not None and own not in atomic.setdefault(caller.name, set()):
                    atomic[caller.name].add(own)
                    pending.append((caller.name, own))


def _find_direct(function: Entity, context: Context) -> Iterator[Finding]:
    for instruction in instructions_with(function, _ATOMIC):
        pointer = accessed_pointer(instruction)
        is_lowered = instruction.opcode != "cmpxchg" and context.target.opt_level > 0
        if pointer and instruction.opcode in ATOMICS and not is_lowered:
            source = origin(function, pointer)
            if source.is_stack or source.space == Space.LOCAL:
                yield Finding(function, instruction.span, f"this is local memory, but {_ADVICE}")


@fact
def _atomic_parameters(function: Entity) -> frozenset[int]:
    if "@llvm.nvvm.isspacep" in function.text:  # It may take another path for local memory.
        return frozenset()
    atomics = (each for each in instructions_with(function, _ATOMIC) if each.opcode in ATOMICS)
    names = {origin(function, each).name for each in map(accessed_pointer, atomics) if each}
    positions = parameter_positions(function) if names else {}
    return frozenset(positions[name] for name in names & positions.keys())


RULE = Rule(Severity.WARNING, in_module=_find, in_function=_find_direct, vendor=Vendor.NVIDIA)
