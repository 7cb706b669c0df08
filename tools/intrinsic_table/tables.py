"""Writes a table in the sorted form that the reference searches."""

from collections.abc import Iterable
from pathlib import Path


def write_table(path: str, columns: str, rows: Iterable[tuple[str, ...]]) -> None:
    lines = [f"# Written by tools.intrinsic_table: {columns}", *sorted(map("\t".join, rows))]
    Path(path).write_text("\n".join(lines) + "\n", newline="\n")
    print(f"{path}: {len(lines) - 1} rows")
