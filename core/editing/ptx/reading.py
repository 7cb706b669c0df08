"""One version of a PTX text, and the answers to questions about it."""

import os
import re
from functools import cached_property

from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.editing.answers import (
    CallHelp,
    Completions,
    Fold,
    Hover,
    Mention,
    Products,
    Reading,
    Symbol,
)
from ptxbuild.core.editing.buffer import line_end
from ptxbuild.core.editing.comments import comment_folds
from ptxbuild.core.editing.markdown import code_block
from ptxbuild.core.editing.ptx import calls, renaming
from ptxbuild.core.editing.ptx.completion import completions, role_of
from ptxbuild.core.editing.ptx.hover import explain_word, opcode_at, word_at
from ptxbuild.core.ptx.locations import located, named_files
from ptxbuild.core.ptx.outline import Declaration, Function, PtxOutline
from ptxbuild.core.ptx.tokens import Kind, Token
from ptxbuild.core.reference.ptx_forms import is_opcode

_REACH = 200  # How far back the end of the line above is sought.


class PtxReading(Reading):
    @cached_property
    def outline(self) -> PtxOutline:
        return PtxOutline(self.text)

    def _mention_at(self, offset: int) -> Mention | None:
        word = word_at(self.text, offset)
        if word is None or word.kind is not Kind.WORD or self.outline.code[word.start] == " ":
            return None
        name = word.text.partition(".")[0]  # `%v.x` is a part of `%v`.
        if name == "_" or (is_opcode(name) and self._starts_instruction(word)):
            return None
        return Mention(name, Span(word.start, word.start + len(name)))

    def _starts_instruction(self, word: Token) -> bool:
        """Not every word at a line's start does: the operands may go on from the line above."""
        before = self.outline.code[max(word.start - _REACH, 0) : word.start].rstrip()
        return not before.endswith((",", "(", "[")) and bool(opcode_at(self.text, word))

    def definition(self, offset: int) -> Span | None:
        declaration = self._declaration_at(offset)
        return declaration and declaration.name_span

    def mentions(self, offset: int) -> list[Mention]:
        mention, declaration = self._mention_at(offset), self._declaration_at(offset)
        if mention is None or declaration is None:
            return []
        is_family = declaration.registers is not None and mention.span == declaration.name_span
        name = re.escape(mention.name)
        pattern = re.compile(rf"{name}(?<![\w$%.]{name}){'[0-9]+' * is_family}(?![\w$])")
        found = {declaration.name_span: declaration.name}
        for match in pattern.finditer(self.outline.code, *declaration.scope):
            if self._refers_to(match, declaration):
                found[Span(*match.span())] = match[0]
        return [Mention(found[s], s, s == declaration.name_span) for s in sorted(found)]

    def renameable_at(self, offset: int) -> Span | None:
        mention, declaration = self._mention_at(offset), self._declaration_at(offset)
        if mention is None or declaration is None:
            return None
        # Of `%r7`, only the `%r` of `%r<9>` is a name. The span must still hold the cursor.
        stem = Span(mention.span.start, mention.span.start + len(declaration.name))
        return stem if offset <= stem.end else mention.span

    def rename(self, offset: int, new_name: str) -> list[Edit]:
        mention, declaration = self._mention_at(offset), self._declaration_at(offset)
        if mention is None or declaration is None:
            return super().rename(offset, new_name)
        new = new_name.strip().removesuffix(mention.name[len(declaration.name) :])
        mentions = self.mentions(declaration.name_span.start)
        return renaming.rename(self.outline, declaration, mentions, new)

    def symbols(self, with_children: bool) -> list[Symbol]:
        found = list(map(self._symbol, self.outline.variables))
        for function in self.outline.functions:
            if self.outline.globals[function.declaration.name] is function.declaration:
                own = function.locals if with_children else ()
                children = [self._symbol(d) for d in own if d.kind not in (".reg", ".param")]
                found.append(self._symbol(function.declaration)._replace(children=children))
        return sorted(found, key=lambda symbol: symbol.span)

    def folds(self) -> list[Fold]:
        spans = [span for function in self.outline.functions for span in self._folded(function)]
        return [*map(Fold, spans), *comment_folds(self.text, "//")]

    def hover(self, offset: int, products: Products) -> Hover | None:
        mention, declaration = self._mention_at(offset), self._declaration_at(offset)
        if mention is None or declaration is None:
            is_code = self.outline.code[offset : offset + 1] == self.text[offset : offset + 1]
            return explain_word(self.text, offset) if is_code else None
        text = self.text[slice(*declaration.span)]
        is_function = declaration.kind in (".entry", ".func")
        shown = text.partition("{")[0].rstrip() if is_function else " ".join(text[:500].split())
        word = word_at(self.text, offset)  # It may go on after the name, as `%v.x` does.
        return word and Hover(code_block(shown, "ptx"), Span(word.start, word.end))

    def access_at(self, offset: int) -> Span | None:
        word = word_at(self.text, offset)
        has_address = "[" in self.outline.code[offset : line_end(self.text, offset)]
        is_access = word and has_address and opcode_at(self.text, word)
        return Span(word.start, word.end) if word and is_access else None

    def completions(self, offset: int, products: Products) -> Completions | None:
        return completions(self.text, self.outline, offset)

    def call_help(self, offset: int) -> CallHelp | None:
        return calls.call_help(self.outline, offset)

    def stated_origin(self, offset: int, folder: str) -> tuple[str, int] | None:
        """The file and the line, from 0, that the function's last `.loc` before `offset` names."""
        function = self.outline.function_at(offset)
        start = function.declaration.span.start if function else offset
        lines = located(self.outline.code[start:offset].split("\n"), named_files(self.text))
        stated = [origin[0] for _, origin in lines if origin]
        return (os.path.join(folder, stated[-1].path), stated[-1].line - 1) if stated else None

    def _declaration_at(self, offset: int) -> Declaration | None:
        mention = self._mention_at(offset)
        return mention and self.outline.resolve(mention.name, mention.span.start)

    def _refers_to(self, word: re.Match[str], declaration: Declaration) -> bool:
        is_name = word[0][0] in "%$_" or self._mention_at(word.start())  # It may be an opcode.
        return bool(is_name) and self.outline.resolve(word[0], word.start()) == declaration

    def _symbol(self, declaration: Declaration) -> Symbol:
        name, kind, name_span, span, *_ = declaration
        return Symbol(name, role_of(declaration), span, name_span, "" if kind == "label" else kind)

    def _folded(self, function: Function) -> list[Span]:
        """The function and each block in it, up to the line before the closing brace."""
        spans = [function.declaration.span, *function.blocks[1:]] if function.body_start else []
        return [Span(start, max(self.text.rfind("\n", start, end), start)) for start, end in spans]
