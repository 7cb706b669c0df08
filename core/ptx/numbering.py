"""Where PTX has the numbers that a compiler counts through a whole module."""

import re
from functools import lru_cache

from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.base.numbering import Counter as Counter
from ptxbuild.core.base.numbering import Number as Number
from ptxbuild.core.base.numbering import Numbering

ASSEMBLY_BEGIN, ASSEMBLY_END = "// begin inline asm", "// end inline asm"
# A pattern for what nvcc and LLVM call strings, and other constants without a name.
UNNAMED_CONSTANT = r"(?:\$str|_\$_str|__unnamed_|__const_\$)[\w$]*+"

_LOCATION = re.compile(r"\t\.loc\t.*")
_COUNTER_AFTER = {
    "$L__BB": Counter.FUNCTION,
    "__local_depot": Counter.FUNCTION,
    "// callseq ": Counter.CALL_SITE,
    "\tprototype_": Counter.CALL_SITE,
    "), prototype_": Counter.CALL_SITE,
    "$L__tmp": Counter.TEMPORARY,
    "$L__func_begin": Counter.FUNCTION_BEGIN,
    "$L__func_end": Counter.FUNCTION_END,
    "\t.loc\t": Counter.FILE,
}
# Inline assembly is the user's text, and is passed over. A symbol may be called `prototype_0`.
_NUMBER = re.compile(
    rf"(?=[/$_)\t])(?:{ASSEMBLY_BEGIN}(?s:.*?)(?:{ASSEMBLY_END}|\Z)"
    r"|(\$L__(?:BB|tmp|func_begin|func_end)|__local_depot(?<![\w$]__local_depot)|// callseq "
    r"|\t\.loc\t|\tprototype_(?=\d+ : \.callprototype)|\), prototype_(?=\d+;))(\d{1,9})(?!\d))"
)
NUMBERING = Numbering(_NUMBER, _COUNTER_AFTER)
numbers, renumbered = NUMBERING.numbers, NUMBERING.renumbered


@lru_cache(maxsize=2048)
def code_key(code: str) -> str:
    """A digest of a function's code that edits elsewhere in its source leave the same."""
    order: dict[Number, int] = {}
    return digest(renumbered(_LOCATION.sub("", code), lambda e: order.setdefault(e, len(order))))
