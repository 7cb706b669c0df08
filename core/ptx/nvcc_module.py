"""nvcc's PTX, as declarations and functions."""

import re
from functools import cached_property
from typing import NamedTuple

_FUNCTION_START = re.compile(r"\n(?:\.(?:visible|weak) )?\.(entry|func) +(?:\([^)]*\) )?([\w$]+)\(")
_VARIABLE = re.compile(
    r"(?m)^(?:\.\w+ )*?\.(?:global|const|shared)\b.*? ([\w$]+)(?:\[\d*\])*(?: = .*)?;$"
)
_PROTOTYPE = re.compile(r"(?m)^(?:\.\w+ )?\.(?:func|entry) +(?:\([^)]*\) )?([\w$]+)\s*\([^{;]*;$")
_HEADER = re.compile(r"(?m)^[ \t]*+(?://.*|\.(?:version|target|address_size) .*)$")
_LINE_INFO = re.compile(r"\n(?:\t\.(?:loc|file)\t.*|\$L__(?:tmp|func_begin|func_end)\d+:)")
_REMARK = re.compile(r"\n\t// \.globl\t(.*)|\n// .* has been demoted")
_DEBUG_STRINGS = "\t.section\t.debug_str"


class Function(NamedTuple):
    name: str
    is_kernel: bool
    preamble: str  # What stands between the function before and this one.
    text: str


class PtxModule:
    """A module as nvcc lays it out, which is much quicker to read than any PTX."""

    def __init__(self, ptx: str) -> None:
        self.functions: list[Function] = []
        heads, position = list(_FUNCTION_START.finditer(ptx)), 0
        limits = [*(each.start() for each in heads[1:]), len(ptx)]
        for head, limit in zip(heads, limits, strict=False):
            # Inline assembly may have such a brace too, and so do the tables after the last one.
            tables = ptx.find("\n\t.section\t", head.start(), limit)
            end = ptx.rfind("\n}", head.start(), limit if tables < 0 else tables)
            if end >= 0:
                preamble, text = ptx[position : head.start()], ptx[head.start() : end + 2]
                self.functions.append(Function(head[2], head[1] == "entry", preamble, text))
                position = end + 2
        self.ending = ptx[position:]

    @property
    def kernel_names(self) -> list[str]:
        return [each.name for each in self.functions if each.is_kernel]

    @cached_property
    def declarations(self) -> dict[str, str] | None:
        """The variables and prototypes by name. None if anything else is outside the functions."""
        outside = "".join([*(each.preamble for each in self.functions), self.ending])
        found = {m[1]: m[0] for each in (_VARIABLE, _PROTOTYPE) for m in each.finditer(outside)}
        rest = _HEADER.sub("", _PROTOTYPE.sub("", _VARIABLE.sub("", outside)))
        return None if rest.strip() else found

    @property
    def unused_names(self) -> set[str]:
        """What it declares and none of its functions has."""
        code = "".join(each.text for each in self.functions)
        return {name for name in self.declarations or () if name not in code}

    def text_of(self, functions: list[Function]) -> str:
        """The module with these functions in place of its own."""
        return "".join([*(part for f in functions for part in (f.preamble, f.text)), self.ending])

    def with_only(self, kernels: set[str]) -> str:
        """The module without its other kernels."""
        others = set(self.kernel_names) - kernels
        text = self.text_of(
            [f._replace(text="") if f.name in others else f for f in self.functions]
        )
        return _REMARK.sub(lambda remark: remark[0] if remark[1] in kernels else "", text)


def has_line_info(ptx: str) -> bool:
    return ".file" in ptx


def without_line_info(ptx: str) -> str:
    return _LINE_INFO.sub("", ptx.partition(_DEBUG_STRINGS)[0]).rstrip() + "\n"
