"""Leads OpenCL's `printf` to NVIDIA's `vprintf`, since libclc does not define it.

A call that prints a vector stays unresolved: `vprintf` has no format for one.
"""

import re

_CALL = re.compile(r"(?m)^(  .* \(ptr addrspace\(4\), \.\.\.\)) @printf\((.*)$")
_STRING = re.compile(r", ptr addrspace\(4\) [a-z ]*([@%][\w.]+)(?=[,)])")
_UNPRINTABLE = re.compile(r", (?:<|ptr addrspace\(4\))")
# LLVM lays further arguments out in a buffer as `vprintf` wants them. That returns their number,
# and OpenCL wants 0.
_DEFINITION = """
define internal i32 @__printf_to_vprintf(ptr addrspace(4) %format, ...) {
  %list = alloca ptr, align 8
  call void @llvm.va_start.p0(ptr %list)
  %arguments = load ptr, ptr %list, align 8
  %text = addrspacecast ptr addrspace(4) %format to ptr
  %count = call i32 @vprintf(ptr %text, ptr %arguments)
  %status = ashr i32 %count, 31
  ret i32 %status
}

declare void @llvm.va_start.p0(ptr)

declare i32 @vprintf(ptr, ptr)
"""


def with_vprintf(ir: str) -> str:
    """clang's IR for NVIDIA, with each call of `printf` that can be served."""
    if not re.search(r"\ndeclare .*@printf\(", ir) or "@vprintf(" in ir:
        return ir
    count = 0

    def served(call: re.Match[str]) -> str:
        casts = []

        def generic(string: re.Match[str]) -> str:
            nonlocal count
            name = f"%string.{(count := count + 1)}"
            casts.append(f"  {name} = addrspacecast ptr addrspace(4) {string[1]} to ptr\n")
            return f", ptr {name}"

        if _UNPRINTABLE.search(arguments := _STRING.sub(generic, call[2])):
            return call[0]
        return f"{''.join(casts)}{call[1]} @__printf_to_vprintf({arguments}"

    changed = _CALL.sub(served, ir)
    return ir if changed == ir else changed + _DEFINITION
