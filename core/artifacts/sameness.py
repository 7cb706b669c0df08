"""What counts when two versions of generated code are compared, and what is only numbering."""

import re
from collections.abc import Iterable, Iterator

from ptxbuild.core.artifacts.symbols import SymbolTable
from ptxbuild.core.base.code import blanked
from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.ptx.numbering import UNNAMED_CONSTANT

# Names that a compiler counts off. A GPU's own registers are not among them.
NUMBERED = re.compile(
    r"(?<![\w$%.])(?:%(?:r[dsq]?|fd?|p|hh?)\d+"  # PTX's registers.
    rf"|(?:\$L_|\.L|__local_depot|prototype_|\$__internal_)[\w$.]*+|{UNNAMED_CONSTANT}"
    r"|%bb\.\d+"  # A graph's blocks without a label.
    r"|[%!#]\d+|^\d+(?=:))(?![\w$])"  # IR's values, metadata, attributes and labels.
    r'(?![^"\n]*+"[^"\n]*+$)'  # Not within a string, as in "%5.2f".
)
_STRING = r'"(?>(?:[^"\\\n]|\\.)*)"'
_TOKEN = re.compile(rf"{_STRING}|[\w$%.]++|\S")
_LABEL = re.compile(r"(?m)(?:^|[;{}] ?)([\w$.]++) ?:(?!:)")
_NOT_CODE = re.compile(
    r"\.(?:loc|file)\s|\.reg \S+ %[a-z]+<\d+>;$|(?:\$L__|\.L)(?:tmp|func_begin|func_end)\d+:$"
)
# nvcc builds the names of file-local symbols on the file's path. A length precedes the mangled.
_FILE_LOCAL = re.compile(r"(\d{1,3})(?=_GLOBAL__N_|_INTERNAL_)")
_STATIC_PREFIX = re.compile(r"__nv_static_\w*?_(?=_Z)")


def comparable_lines(text: str, comment: str) -> list[str]:
    """Each line without its comments and layout. One that holds no code is empty."""
    skipped = rf"({_STRING})|(?:[^\S\n]|{re.escape(comment)}.*|/\*(?s:.*?)\*/)+"
    code = re.sub(skipped, lambda each: each[1] or blanked(each[0]), without_file_names(text))
    lines = map(str.strip, code.split("\n"))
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


def code_digest(table: SymbolTable, names: Iterable[str]) -> str:
    """A digest of some symbols, which neither renumbering nor another layout changes."""
    module_wide: dict[str, int] = {}
    return digest(*(" ".join(_renumbered_tokens(table, each, module_wide)) for each in names))


def _renumbered_tokens(table: SymbolTable, name: str, module_wide: dict[str, int]) -> Iterator[str]:
    code = "\n".join(comparable_lines(table.text_of(name), table.form.comment))
    labels, own = set(_LABEL.findall(code)) - table.symbols.keys(), dict[str, int]()
    for token in _TOKEN.findall(code):
        if token in labels or NUMBERED.fullmatch(token):
            order = module_wide if token in table.symbols else own
            kind = "" if token in labels else stem(token)
            yield f"{kind}#{order.setdefault(token, len(order))}"
        else:
            yield token


def stem(numbered: str) -> str:
    """What is left of a numbered name without its numbers."""
    return numbered.rstrip("0123456789_$.")
