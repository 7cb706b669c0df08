"""Entries for the NVVM intrinsics that LLVM replaces as it reads a file."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ptxbuild.core.reference import nvvm
from ptxbuild.core.reference.entry import Entry, manual_link
from ptxbuild.core.reference.intrinsics import Intrinsic, find_intrinsic
from ptxbuild.core.reference.nvvm_operations import table_names_by_key
from ptxbuild.core.reference.overloads import suffix_type
from ptxbuild.core.reference.tables import Tables

RETIRED = Tables("nvvm_retired.toml")


class _Retired(NamedTuple):
    name: str  # Without overload suffixes.
    current_name: str  # Empty unless it becomes one other NVVM intrinsic.
    signature: str
    table: dict[str, Any]


def lookup(name: str) -> Entry | None:
    if (retired := _find(name)) is None:
        return None
    table = retired.table
    signature = "declare " + retired.signature.replace(" (", f" @{retired.name}(", 1)
    remark = ("Retired", f"LLVM still reads it, and replaces it with {table['becomes']}.")
    current = nvvm.lookup(retired.current_name)
    facts, link = (current.facts, current.link) if current else ((), manual_link(table["manual"]))
    return Entry(name, table["summary"], signature, facts=(remark, *facts), link=link)


def names() -> Iterator[str]:
    return (nvvm.PREFIX + key for key in table_names_by_key(RETIRED))


def successor(name: str) -> Intrinsic | None:
    """The NVVM intrinsic that LLVM puts in place of a retired one, where it is one."""
    retired = _find(name)
    return find_intrinsic(retired.current_name) if retired else None


def _find(name: str) -> _Retired | None:
    if not name.startswith(nvvm.PREFIX):
        return None
    table_names = table_names_by_key(RETIRED)
    key = name.removeprefix(nvvm.PREFIX)
    while key not in table_names:
        key, _, suffix = key.rpartition(".")
        if not key or suffix_type(suffix) is None:
            return None
    table = RETIRED.get(table_names[key])
    signature = table["signatures"][table_names[key].split("|").index(key)]
    current_name = nvvm.PREFIX + table["current"] if "current" in table else ""
    return _Retired(nvvm.PREFIX + key, current_name, signature, table)
