"""Finds comments, strings and the names of headers in C++."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ptxbuild.core.base import source
from ptxbuild.core.base.edits import Span

_DIRECTIVE = r"\#(?>(?:[ \t]|/\*[^*\n]*+\*/)*)include(?:_next)?[ \t]*+"
_INCLUDE = rf"(?:{_DIRECTIVE}|__has_include(?:_next)?[ \t]*+\([ \t]*+)"
_HEADER_NAME = r'(?:"(?P<quoted>[^"\n\0]++)"|<(?P<angled>[^<>\n\0]++)>)'
# Libraries wrap `__has_include` in macros of a like name, such as `_CCCL_HAS_INCLUDE`.
_ASKING = r"(?:has_include|HAS_INCLUDE|__has_embed)\w*+[ \t]*+\([ \t]*+"
_MENTION = rf"(?:{_INCLUDE}|{_ASKING}){_HEADER_NAME}"
# Each use of the operator or a wrapper. Only the forms before the last are known to hide no name.
_QUESTION = rf"""(?mx)
    \#[ \t]*+(?:(?:el)?ifn?def[ \t]++\w++|(?:else|endif)\b[^*\n]*+)
  | \#[ \t]*+define[ \t]++__has_include\(\w++\)[ \t]++0[ \t]*+$
  | \bdefined\b[ \t(]*+\w++
  | ^[ \t]*+//[^*\n]*+$
  | \b__has_(?:include(?:_next)?|embed)[ \t]*+\([ \t]*+{_HEADER_NAME}
  | (?P<unread>has_include|HAS_INCLUDE|has_embed|\b__has_?\b)"""
_LINE_SPLICE = re.compile(r"\\[ \t\r]*+\n")
# Trigraphs, digraphs, a token split over lines, and a backslash before a comment. With these our
# reading could differ from the preprocessor's. Apart, each is found by its first character.
_OBSCURE = (r"\?\?[/=']", "%:", r"\\(?:(?<=[\w/*].)[ \t]*+\n|[ \t]*+/[/*])")
_MACRO_LINE = re.compile(r"\#[ \t]*+(?P<directive>(?:el)?if|define)\b(?>(?:\\\n|.)*)")
_LIKE_A_HEADER = re.compile(r'"([\w./+-]++)"|(?<!\w)<([\w./+-]++)>')
# Numbers and words are matched so that `1'000` and `ERROR"("` start no literal. It is verbose.
LITERAL_OR_WORD = r"""
         (?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16})\((?P<raw>(?s:.*?))(?:\)(?P=fence)"|\Z)
       | "(?P<string>(?>(?:[^"\\\n]|\\(?s:.))*))"?
       | '(?>(?:[^'\\\n]|\\(?s:.))*)'?
       | \d(?>(?:'\w|[\w.])*)
       | (?P<word>\w++)"""
_ANY_LEXEME = rf"""(?P<gap>(?>(?:[ \t]|/\*(?>[^\n\\]*?\*/))+)(?P<at_line_end>(?=\n|//))?)
       | (?P<comment>//(?>(?:[^\n\\]|\\[ \t]*+\n?)*)|/\*(?s:.*?)(?:\*/|\Z))
       | (?P<include>{_INCLUDE}){_HEADER_NAME}
       | (?P<computed>{_INCLUDE})
       | {LITERAL_OR_WORD}
       | (?P<mark>[:;])"""
# Where words do not matter, it is far quicker to match a run of plain code at once.
_PLAIN = r"""(?>(?:(?!__has_include|\d\w*\.)\w++(?!["'])|\ ++(?=[^\s/])|[^\w\ \t/"'\#])+)"""
_LEXEME = re.compile(f"{_PLAIN}|{_ANY_LEXEME}", re.VERBOSE)
ASM_KEYWORDS = frozenset({"asm", "__asm", "__asm__"})


def without_comments(text: str) -> str:
    """The text with blanks for comments. Tokens keep their lines and columns, which code sees."""

    def blanked(lexeme: re.Match[str]) -> str:
        if gap := lexeme["gap"]:
            return " " * len(source.encode(gap)) if lexeme["at_line_end"] is None else ""
        comment = lexeme["comment"]
        if not comment or "\\" in comment:  # A backslash can join lines, and move its end.
            return lexeme[0]
        if comment.startswith("//"):
            return ""
        if not comment.endswith("*/", 2):
            return comment
        # A line end inside a comment does not end a directive. Columns count bytes.
        last_line = source.encode(comment.rpartition("\n")[2])
        return "/*" + "\n" * comment.count("\n") + "*/".rjust(len(last_line))

    is_obscure = any(re.search(each, text) for each in _OBSCURE)
    return text if is_obscure else _LEXEME.sub(blanked, text).rstrip()


def mentioned_headers(text: str) -> Iterator[tuple[str, bool]]:
    """Each header's name, and whether it is in quotes. For speed, comments count too."""
    text = _LINE_SPLICE.sub("", text)
    asks = any(word in text for word in ("has_include", "HAS_INCLUDE", "has_embed"))
    for include in re.finditer(_MENTION if asks else _DIRECTIVE + _HEADER_NAME, text):  # Quicker.
        yield include["quoted"] or include["angled"], bool(include["quoted"])


def headers_for_macros(text: str) -> Iterator[str]:
    """What looks like a header's name in `#if` or `#define`, whence a macro may pass it on."""
    for line in _MACRO_LINE.finditer(text):
        yield from map("".join, _LIKE_A_HEADER.findall(line[0]))


def asks_for_computed_header(text: str) -> bool:
    """Whether `__has_include` may get a name that `mentioned_headers` does not give."""
    text = _LINE_SPLICE.sub("", text)
    has_any = "has_" in text or "HAS_" in text or "__has" in text  # The pattern is slow.
    return has_any and any(each["unread"] for each in re.finditer(_QUESTION, text))


def quoted_includes(text: str) -> Iterator[tuple[str, Span]]:
    """Each header that is named in quotes, and where it stands with those."""
    for lexeme in _lexemes_to_last_include(text):
        if lexeme["quoted"]:
            yield lexeme["quoted"], Span(lexeme.end("include"), lexeme.end())


def include_lines(text: str) -> Iterator[tuple[tuple[str, bool], Span]]:
    """Each `#include` outside comments: the name, whether that is in quotes, and the directive."""
    for lexeme in _lexemes_to_last_include(text):
        if (lexeme["include"] or "").startswith("#"):
            name = lexeme["quoted"] or lexeme["angled"]
            yield (name, bool(lexeme["quoted"])), Span(*lexeme.span())


def has_device_code(text: str) -> bool:
    """Whether the text seems to define functions for the GPU, perhaps by way of a macro."""
    return re.search(r"__global__|__device__|_DEVICE\b", text) is not None


def kernel_names(text: str) -> set[str]:
    heads = re.findall(r"__global__[^;{]*", text)
    return {name for head in heads for name in re.findall(r"\b(?!__)(\w+)\s*\(", head)}


def includes_by_macro(text: str) -> bool:
    """Whether a macro supplies the name in some `#include` outside comments."""
    if not re.search(rf'{_INCLUDE}[^"<]', text):  # Lexing is slow.
        return False
    return any((each["computed"] or "").startswith("#") for each in _lexemes_to_last_include(text))


def has_computed_include(text: str) -> bool:
    """Whether a macro may supply the name of some header, or ask for one."""
    conditions = (line[0] for line in _MACRO_LINE.finditer(text) if line["directive"] != "define")
    unread = (re.sub(rf"{_INCLUDE}{_HEADER_NAME}|defined\s*+\(", "", each) for each in conditions)
    asks = asks_for_computed_header(text) or any(re.search(r'"|\w\(', each) for each in unread)
    return asks or any(lexeme["computed"] for lexeme in _lexemes_to_last_include(text))


def assembly_strings(text: str) -> Iterator[list[Span]]:
    """For each `asm` statement, even one in a macro or half typed, the insides of its strings."""
    strings: list[Span] | None = None
    for lexeme in re.finditer(_ANY_LEXEME, text, re.VERBOSE):
        if lexeme["word"] in ASM_KEYWORDS:
            strings = []
        elif strings is not None and lexeme.lastgroup in ("string", "raw"):
            strings.append(Span(*lexeme.span(lexeme.lastgroup)))
        elif lexeme["mark"]:
            yield from [strings] if strings else ()
            strings = None
    yield from [strings] if strings else ()


def _lexemes_to_last_include(text: str) -> Iterator[re.Match[str]]:
    """Most of a source comes after that, and lexing is slow."""
    last = text.rfind("include")
    return takewhile(lambda lexeme: lexeme.start() <= last, _LEXEME.finditer(text))
