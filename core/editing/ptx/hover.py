"""Explains the word under the cursor in PTX, be it in a file or in inline assembly."""

from ptxbuild.core.base.edits import Span
from ptxbuild.core.editing.answers import Hover
from ptxbuild.core.editing.buffer import line_end, line_start
from ptxbuild.core.ptx.statements import statements
from ptxbuild.core.ptx.tokens import Kind, Token, tokenize
from ptxbuild.core.reference import ptx

_REACH = 2000  # A line may hold megabytes of data.


def word_at(text: str, offset: int) -> Token | None:
    """An opcode, name or directive that holds or ends at `offset`."""
    start = max(line_start(text, offset), offset - _REACH)
    tokens = tokenize(text, start, min(line_end(text, offset), offset + _REACH))
    words = (each for each in tokens if each.kind in (Kind.WORD, Kind.DIRECTIVE))
    touching = [word for word in words if word.start <= offset <= word.end]
    return touching[-1] if touching else None


def opcode_at(text: str, word: Token) -> str | None:
    """The opcode with all its modifiers, if `word` starts an instruction."""
    start = max(line_start(text, word.start), word.start - _REACH)
    line = text[start : min(line_end(text, word.start), word.end + _REACH)]
    heads = (each.head for each in statements(line) if each.head.kind is Kind.WORD)
    return next((head.text for head in heads if head.start == word.start - start), None)


def explain_word(text: str, offset: int, start: int = 0) -> Hover | None:
    """The page for a word of `text`. That begins at `start` of the file in which offsets count."""
    if (word := word_at(text, offset - start)) is None:
        return None
    name = word.text if word.text[0] in ".%" else opcode_at(text, word)
    entry = ptx.lookup(name) if name else None
    return entry and Hover(entry.markdown(), Span(word.start, word.end).shifted(start))
