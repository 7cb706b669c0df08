"""What counts when two versions of generated code are compared, and what is only numbering."""

import re
from collections.abc import Collection

from ptxbuild.core.artifacts.symbols import SymbolTable
from ptxbuild.core.base.fingerprints import digest

# Names that a compiler counts off. A GPU's own registers are not among them.
NUMBERED = re.compile(
    r"(?<![\w$%.])(?:%(?:r[dsq]?|fd?|p|hh?)\d+"  # PTX's registers.
    r"|(?:\$L_|\.L|__local_depot|prototype_|__unnamed_|\$__internal_|\$str|_\$_str)[\w$.]*+"
    r"|%bb\.\d+"  # A graph's blocks without a label.
    r"|[%!#]\d+|^\d+(?=:))(?![\w$])"  # IR's values, metadata, attributes and labels.
)
_NOT_CODE = re.compile(
    r"\.(?:loc|file)\s|\.reg \S+ %[a-z]+<\d+>;$|(?:\$L__|\.L)(?:tmp|func_begin|func_end)\d+:$"
)
# nvcc builds the names of file-local symbols on the file's path. A length precedes the mangled.
_FILE_LOCAL = re.compile(r"(\d{1,3})(?=_GLOBAL__N_|_INTERNAL_)")
_STATIC_PREFIX = re.compile(r"__nv_static_\w*?_(?=_Z)")


def comparable_lines(text: str, comment: str) -> list[str]:
    """Each line without its comments and layout. One that holds no code is empty."""
    prose = re.compile(rf'("(?>(?:[^"\\\n]|\\.)*)")|{re.escape(comment)}.*|/\*(?s:.*?)\*/')
    code = prose.sub(lambda each: each[1] or " " + "\n" * each[0].count("\n"), text)
    lines = (" ".join(line.split()) for line in without_file_names(code).split("\n"))
    return ["" if _NOT_CODE.match(line) else line for line in lines]


def without_file_names(text: str) -> str:
    """The text with symbols as they would be in a file of any other name."""
    if "_GLOBAL__N_" not in text and "_INTERNAL_" not in text and "__nv_static_" not in text:
        return text
    text, parts, position = _STATIC_PREFIX.sub("", text), [], 0
    while length := _FILE_LOCAL.search(text, position):
        parts.append(text[position : length.start()])
        name = text[length.end() : length.end() + int(length[1])]
        position = length.end() + len(re.findall(r"^\w*", name)[0])
    return "".join([*parts, text[position:]])


def code_digest(table: SymbolTable, kernel: str) -> str:
    """A digest of a kernel with all that it uses, which no renumbering changes."""
    symbols: dict[str, int] = {}
    parts = []
    for name in table.reached_from([kernel]):
        lines = filter(None, comparable_lines(table.text_of(name), table.form.comment))
        parts.append(_renumbered("\n".join(lines), table.symbols, symbols))
    return digest(*parts)


def _renumbered(code: str, symbols: Collection[str], module_wide: dict[str, int]) -> str:
    own: dict[str, int] = {}

    def number(name: re.Match[str]) -> str:
        order = module_wide if name[0] in symbols else own
        return f"{stem(name[0])}{order.setdefault(name[0], len(order))}"

    return NUMBERED.sub(number, code)


def stem(numbered: str) -> str:
    """What is left of a numbered name without its numbers."""
    return numbered.rstrip("0123456789_$.")
