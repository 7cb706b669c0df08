"""Finds a module's top-level entities without tokenising the bodies of its functions."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.facts import Remembering, fact
from ptxbuild.core.base.scanning import braces_end, in_code
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.tokens import BLANK, COMMENT, NAME, STRING, canonical, comments, unquote

_DEFINE = re.compile(r"define(?<![-\w$.%@!#^]define)(?![-\w$.:])")
_CODE_ONLY = re.compile(r'(?>(?:[^";\n]++|"[^"\n]*+")*)')
_HEAD_MARK = re.compile(rf"{STRING}|{COMMENT}|@{NAME}|[(){{}}]")
_UNTIL_BRACE = re.compile(rf'(?:[^{{}}";/]++|{STRING}|{COMMENT}|/)*')

_START = (
    rf"(?:[@%$!^]{NAME}\s*+=|(?:declare|attributes|target|source_filename|module)\b(?!\s*+[(:]))"
)
_ENTITY = re.compile(
    rf"""{BLANK}?
    (?P<text>
        target\s++(?P<target>triple|datalayout)\s*+=\s*+"[^"\n]*+"
      | (?: (?P<name>[@%$!]{NAME})\s*+= | attributes\s++(?P<group>\#[0-9]++) )?
        (?> (?: [^\n";/]++ | {STRING} | /(?!\*) | {BLANK}(?!{_START}|\Z) )* )
    )""",
    re.VERBOSE,
)
_FURTHER_START = re.compile(rf"(?<![-\w$.%@!#^])({_START})|{STRING}|{COMMENT}")
_ALIAS = re.compile(rf"@{NAME}\s*=\s*(?:[a-z_]++(?:\(\w+\))?\s++)*?(?:alias|ifunc)\s")
_FIRST_SYMBOL = re.compile(rf"{STRING}|(@{NAME})")
_SHORT_LENGTH = 1000  # Such a block is searched as quickly as an answer is looked up.
_TABLE_LENGTH = 1 << 20
_DATA = str.maketrans("", "", "0123456789ABCDEFx.e+-, \\ifloat")
_KIND_OF_SIGIL = {"@": Kind.VARIABLE, "%": Kind.TYPE, "$": Kind.COMDAT, "!": Kind.NAMED_METADATA}


class Block(Remembering):
    """One definition, or all that stands between two of them. The unit of reuse after an edit."""

    def __init__(self, text: str, entities: list[Entity]) -> None:
        super().__init__()
        self.text = text
        self.entities = entities
        self.by_name = {entity.name: entity for entity in entities if entity.name}
        self.named_count = sum(1 for entity in entities if entity.name)
        self.by_kind: dict[Kind, list[Entity]] = {}
        self._holds: dict[str, bool] = {}
        # Pointing back at the block would make a cycle, and keep old text until a collection.
        self.identity = object()
        for entity in entities:
            entity.block = self.identity
            self.by_kind.setdefault(entity.kind, []).append(entity)

    def holds(self, word: str) -> bool:
        if len(self.text) < _SHORT_LENGTH:
            return word in self.text
        if word not in self._holds:
            is_possible = len(self.text) < _TABLE_LENGTH or word.translate(_DATA) in _gist(self)
            self._holds[word] = is_possible and word in self.text
        return self._holds[word]

    @property
    def is_plain_definition(self) -> bool:
        """Whether it is a function that ends as LLVM prints it, and hides nothing after it."""
        is_closed = Kind.DEFINITION in self.by_kind and not self.entities[0].is_unclosed
        return is_closed and self.text.endswith("\n}") and not self.holds("/*")


@fact
def _gist(block: Block) -> str:
    """A block less the characters of a table of numbers, which is many times quicker to search."""
    return block.text.translate(_DATA)


class Outline(Remembering):
    """A module as a list of entities. All text but comments belongs to one, valid or not."""

    def __init__(self, text: str, previous: "Outline | None" = None) -> None:
        super().__init__()
        self.text = text
        self._starts: dict[object, int] = {}
        self.blocks: list[Block] = []
        self.by_name: dict[str, Entity] = {}
        self._by_kind: dict[Kind, list[Entity]] = {}
        start = 0
        for block in (previous and _with_one_edited(text, previous)) or _blocks(text, previous):
            self._starts[block.identity] = start
            start += len(block.text)
            self.blocks.append(block)
            self.by_name.update(block.by_name)
            for kind, entities in block.by_kind.items():
                self._by_kind.setdefault(kind, []).extend(entities)

    @cached_property
    def entities(self) -> list[Entity]:
        return [entity for block in self.blocks for entity in block.entities]

    @property
    def definitions(self) -> list[Entity]:
        return self.all(Kind.DEFINITION)

    @property
    def has_duplicates(self) -> bool:
        return len(self.by_name) < sum(block.named_count for block in self.blocks)

    @cached_property
    def surroundings(self) -> tuple[object, ...]:
        """All but the bodies of functions, as a value to compare between versions."""
        between = (block for block in self.blocks if block.by_kind.keys() - {Kind.DEFINITION})
        return (*between, *(function.head for function in self.definitions))

    def __contains__(self, entity: Entity) -> bool:
        return entity.block in self._starts

    def holds(self, word: str) -> bool:
        """Whether the text has that word. After an edit, only what changed is searched."""
        return any(block.holds(word) for block in self.blocks)

    def all(self, *kinds: Kind) -> list[Entity]:
        """The entities of these kinds: kind by kind, each in the order of the file."""
        return [entity for kind in kinds for entity in self._by_kind.get(kind, ())]

    def start(self, entity: Entity) -> int:
        return self._starts[entity.block] + entity.offset

    def span(self, entity: Entity) -> Span:
        start = self.start(entity)
        return Span(start, start + len(entity.text))

    def entity_at(self, offset: int) -> Entity | None:
        """The last entity that starts at or before `offset`."""
        index = bisect_right(self.entities, offset, key=self.start)
        return self.entities[index - 1] if index else None

    def target_string(self, kind: Kind) -> str | None:
        """The triple or data layout that the module states."""
        stated = self._by_kind.get(kind)
        return unquote(stated[-1].text) if stated else None


def _with_one_edited(text: str, previous: Outline) -> list[Block] | None:
    """The blocks of a text that differs within one function at most, as after most edits."""
    start, blocks = 0, previous.blocks
    for index, old in enumerate(blocks):
        if not text.startswith(old.text, start):
            rest = previous.text[start + len(old.text) :]
            if not (old.is_plain_definition and text.endswith(rest, start)) or previous.holds("/*"):
                return None
            edited = text[start : len(text) - len(rest)]
            new = _read_definition(edited) if _definition_starts(edited) == [0] else old
            is_alone = new.text == edited and new.is_plain_definition
            return [*blocks[:index], new, *blocks[index + 1 :]] if is_alone else None
        start += len(old.text)
    return blocks if start == len(text) else None


def _blocks(text: str, previous: Outline | None) -> Iterator[Block]:
    reusable = {block.text: block for block in previous.blocks} if previous else {}
    position = 0
    for start, limit in pairwise([*_definition_starts(text), len(text)]):
        yield from _between(text[position:start], reusable)
        # A definition nearly always ends at the last brace that starts a line.
        brace = text.rfind("\n}", start, limit)
        block = reusable.pop(text[start : brace + 2], None) if brace >= 0 else None
        if block is None or block.entities[0].is_unclosed:
            block = _read_definition(text[start:limit])
            block = reusable.pop(block.text, block)
        yield block
        position = start + len(block.text)
    yield from _between(text[position:], reusable)


def _definition_starts(text: str) -> list[int]:
    blocks = [each.span for each in comments(text) if each.text[0] == "/"] if "/*" in text else []
    return [keyword.start() for keyword in in_code(_DEFINE.finditer(text), _CODE_ONLY, blocks)]


def _between(text: str, reusable: dict[str, Block]) -> Iterator[Block]:
    if text:
        yield reusable.pop(text) if text in reusable else _read_between(text)


def _read_definition(text: str) -> Block:
    """The definition that starts a text, which ends at the next one even if a brace is lost."""
    name, body_start, depth = "", 0, 0
    for mark in _HEAD_MARK.finditer(text):
        if mark[0] == "{" and name and depth == 0:
            body_start = mark.start()
            break
        if mark[0][0] == "@" and not name:
            name = canonical(mark[0])
        depth += (mark[0] in ("(", "{")) - (mark[0] in (")", "}"))
    end = braces_end(text, body_start, len(text), _UNTIL_BRACE) if body_start else None
    if end is None:
        following = re.search(rf"\n(?!%){_START}", text)
        text = text[: following.start() if following else None].rstrip()
    entity = Entity(Kind.DEFINITION, name, text[:end], body_start if body_start < len(text) else 0)
    entity.is_unclosed = end is None
    return Block(entity.text, [entity])


def _read_between(text: str) -> Block:
    entities = []
    for line in _ENTITY.finditer(text):
        for match in _split(line) if line["text"] else ():
            entity = _classify(match)
            entity.offset = match.start("text")
            entities.append(entity)
    return Block(text, entities)


def _split(match: re.Match[str]) -> Iterator[re.Match[str]]:
    """The entities in what was taken for one. LLVM lets several share a line."""
    text = match["text"]
    # All but declarations and assembly have an equals sign.
    if text.count("=") + text.count("declare") + text.count("module") < 2:
        yield match
        return
    start, end = match.span("text")
    further = (
        each.start() for each in _FURTHER_START.finditer(match.string, start, end) if each[1]
    )
    for bounds in pairwise(sorted({start, *further, end})):
        yield from filter(None, [_ENTITY.match(match.string, *bounds)])


def _classify(match: re.Match[str]) -> Entity:
    text = match["text"].rstrip(" \t")
    if name := match["name"]:
        if name[0] == "!" and name[1:].isdigit():
            return Entity(Kind.METADATA, name, text)
        is_alias = name[0] == "@" and _ALIAS.match(text)
        return Entity(Kind.ALIAS if is_alias else _KIND_OF_SIGIL[name[0]], canonical(name), text)
    if match["group"]:
        return Entity(Kind.ATTRIBUTES, match["group"], text)
    if match["target"]:
        return Entity(Kind.TRIPLE if match["target"] == "triple" else Kind.DATA_LAYOUT, "", text)
    if text.startswith("declare"):
        name = next(filter(None, _FIRST_SYMBOL.findall(text)), "")
        return Entity(Kind.DECLARATION, canonical(name), text)
    return Entity(Kind.MODULE_ASM if text.startswith("module") else Kind.OTHER, "", text)
