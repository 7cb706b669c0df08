"""Finds the written explanation of an NVVM intrinsic's operation, and decodes the name with it.

Names here lack the leading `llvm.nvvm.`. docs/reference.md describes the data.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from ptxbuild.core.reference.tables import Tables

OPERATIONS = Tables("nvvm")


class Decoding(NamedTuple):
    summary: str
    parts: list[tuple[str, str]]
    undecoded: list[str]  # Parts of the name that the data does not explain.
    operands: list[tuple[list[str], str]]  # The names that share a meaning, and that meaning.
    hazards: list[str]
    manual: str


def decode(name: str) -> Decoding | None:
    found = _find_operation(name.split("."))
    if found is None:
        return None
    key, table_name = found
    tables = [*_with_used_tables(table_name), OPERATIONS.get("_words")]
    words = {
        word: phrase for table in tables[::-1] for word, phrase in table.get("words", {}).items()
    }
    patterns = [item for table in tables for item in table.get("parts", {}).items()]

    parts, undecoded = [], []
    captured: dict[str, str] = {}
    for index, text, match, meaning in _split_name(name, patterns):
        if match is None and (index >= len(key) or key[index] == "*"):
            undecoded.append(text)
        elif match:
            captured |= match.groupdict()
            numbered = {str(number): group for number, group in enumerate(match.groups(), 1)}
            if meaning:
                parts.append((text, _fill(meaning, numbered | match.groupdict(), words)))

    def applicable(field: str) -> list[str]:
        return [*_applicable([line for table in tables for line in table.get(field, ())], name)]

    operands = (line.split(": ", 1) for line in applicable("operands"))
    return Decoding(
        _fill(tables[0]["summary"], captured, words),
        parts,
        undecoded,
        [(names.split(), meaning) for names, meaning in operands],
        applicable("hazards"),
        applicable("manual")[0],
    )


@cache
def table_names_by_key(tables: Tables) -> dict[str, str]:
    """The name of the table that has each key. A name is one key, or several joined by `|`."""
    return {key: name for name in tables.names() for key in name.split("|")}


def _find_operation(tokens: list[str]) -> tuple[list[str], str] | None:
    """The longest key that starts the name. Its second part may be `*`."""
    table_names = table_names_by_key(OPERATIONS)
    for length in range(len(tokens), 0, -1):
        for key in (tokens[:length], [tokens[0], "*", *tokens[2:length]]):
            if table_name := table_names.get(".".join(key)):
                return key, table_name
    return None


def _with_used_tables(table_name: str) -> Iterator[dict[str, Any]]:
    table = OPERATIONS.get(table_name)
    yield table
    for used in table.get("uses", ()):
        yield from _with_used_tables(used)


def _split_name(
    name: str, patterns: list[tuple[str, str]]
) -> Iterator[tuple[int, str, re.Match[str] | None, str]]:
    """Cuts at dots, giving each piece's position and the first pattern that covers it."""
    index = 0
    while name:
        matches = ((re.match(rf"(?:{pattern})(?=\.|$)", name), text) for pattern, text in patterns)
        match, meaning = next((pair for pair in matches if pair[0]), (None, ""))
        piece = match[0] if match else name.partition(".")[0]
        yield index, piece, match, meaning
        index += piece.count(".") + 1
        name = name[len(piece) + 1 :]


def _fill(template: str, captured: dict[str, str], words: dict[str, str]) -> str:
    def phrase(placeholder: re.Match[str]) -> str:
        if (text := captured.get(placeholder[1])) is None:
            return words.get(f"no_{placeholder[1]}", "")
        return words.get(text, text)

    return re.sub(r"\{(\w+)\}", phrase, template)


def _applicable(lines: list[str], name: str) -> Iterator[str]:
    """`/pattern/ text` is only for names that match, and `!/pattern/ text` only for the others."""
    for line in lines:
        if not line.startswith(("/", "!/")):
            yield line
            continue
        negation, pattern, text = line.split("/", 2)
        if bool(re.search(pattern, name)) != bool(negation):
            yield text.lstrip()
