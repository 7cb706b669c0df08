"""Reads one top-level table at a time from the TOML files of a data folder.

Parsing a whole topic would take longer than a hover may. So the text is cut at each line that
starts with `[`, and a piece is parsed when it is asked for. The files therefore use dotted keys
or inline tables instead of `[table.subtable]` headers.
"""

import os
from collections.abc import KeysView
from functools import cached_property
from typing import Any

import tomli

from ptxbuild.core.reference.sorted_table import DATA_FOLDER


class Tables:
    def __init__(self, *path: str) -> None:
        """`path` leads from the data folder to one file, or to a folder of them."""
        self._path = os.path.join(DATA_FOLDER, *path)
        self._parsed: dict[str, Any] = {}

    def names(self) -> KeysView[str]:
        return self._pieces.keys()

    def get(self, name: str) -> Any:
        """The table, the list of tables for `[[name]]`, or None."""
        if name in self._pieces and name not in self._parsed:
            self._parsed[name] = tomli.loads(self._pieces[name])[name]
        return self._parsed.get(name)

    @cached_property
    def _pieces(self) -> dict[str, str]:
        is_folder = os.path.isdir(self._path)
        paths = sorted(e.path for e in os.scandir(self._path)) if is_folder else [self._path]
        pieces: dict[str, str] = {}
        for path in filter(lambda path: path.endswith(".toml"), paths):
            with open(path, encoding="utf-8") as file:
                for piece in file.read().split("\n[")[1:]:
                    name = piece[: piece.index("]")].strip("[\"'")
                    pieces[name] = f"{pieces.get(name, '')}[{piece}\n"
        return pieces
