"""Globals such as `@0`, which LLVM names `__unnamed_N` in the order in which it writes them.

Parts of a module are compiled with a placeholder for each, and numbered once they are together.
"""

import re

from ptxbuild.core.ir.tokens import COMMENT, STRING

PLACEHOLDER = "__ptxbuild_unnamed_"


def with_placeholders(ir: str) -> str:
    def name(match: re.Match[str]) -> str:
        return f"@{PLACEHOLDER}{match[1]}" if match[1] else match[0]

    return re.sub(rf"{STRING}|{COMMENT}|@0*(\d+)", name, ir) if re.search(r"@\d", ir) else ir


def numbered(ptx: str, first_function: str) -> str:
    if PLACEHOLDER not in ptx:
        return ptx
    # LLVM names the first function before it writes the declarations that stand above it.
    numbers = {first_function: 1} if first_function.startswith(PLACEHOLDER) else {}

    def name(match: re.Match[str]) -> str:
        return f"__unnamed_{numbers.setdefault(match[0], len(numbers) + 1)}"

    ptx = re.sub(rf"{PLACEHOLDER}\d+(?= has been demoted)", "", ptx)
    return re.sub(rf"{PLACEHOLDER}\d+", name, ptx)
