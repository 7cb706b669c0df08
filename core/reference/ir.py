"""Entries for IR on a GPU: keywords, attributes, and the intrinsics that belong to no target.

`data/ir/keywords/` has a `[[name]]` table for each meaning of a name, and `intrinsics.toml` a
`[name]` table for each intrinsic. Both have `does` and `manual` (relative to LLVM's documentation),
and perhaps `ptx`: an opcode or directive that LLVM writes for it on sm_90, which a test confirms.
A keyword may have `target` (`nvptx` or `amdgpu`), `example`, and `parts` for its flags. An
intrinsic has `operands`, and `libdevice` where NVPTX has no exact lowering.
"""

from typing import Any

from ptxbuild.core.reference.entry import Entry
from ptxbuild.core.reference.intrinsics import find_intrinsic
from ptxbuild.core.reference.overloads import declaration
from ptxbuild.core.reference.tables import Tables
from ptxbuild.core.targets.target import Vendor

KEYWORDS = Tables("ir", "keywords")
INTRINSICS = Tables("ir", "intrinsics.toml")

_TARGETS = {Vendor.NVIDIA: "nvptx", Vendor.AMD: "amdgpu"}


def lookup(name: str, vendor: Vendor | None = None) -> Entry | None:
    """The page for a keyword or an intrinsic, less what only the other `vendor` has."""
    if name.startswith("llvm."):
        return _intrinsic_entry(name)
    own = vendor and _TARGETS[vendor]
    tables = KEYWORDS.get(name.lstrip("!").strip('"')) or []
    tables = [table for table in tables if not own or table.get("target", own) == own]
    return _keyword_entry(name, tables, vendor is not Vendor.AMD) if tables else None


def names() -> list[str]:
    return [*KEYWORDS.names(), *INTRINSICS.names()]


def _keyword_entry(name: str, tables: list[dict[str, Any]], show_ptx: bool) -> Entry:
    first = tables[0]
    summary = "\n\n".join(
        f"**{table['target'].upper()}:** {table['does']}" if "target" in table else table["does"]
        for table in tables
    )
    facts = (("The example's PTX has", f"`{first['ptx']}`"),) if show_ptx and "ptx" in first else ()
    parts = tuple(first.get("parts", {}).items())
    return Entry(name, summary, first.get("example", ""), "llvm", parts, facts, _link(first))


def _intrinsic_entry(name: str) -> Entry | None:
    intrinsic = find_intrinsic(name)
    table = intrinsic and INTRINSICS.get(intrinsic.name)
    if not intrinsic or not table:
        return None
    facts = []
    if "ptx" in table:
        label = "For 32-bit operands, its PTX has" if intrinsic.overloaded else "PTX"
        facts.append((label, f"`{table['ptx']}`"))
    if "libdevice" in table:
        advice = f"no exact instruction for this; libdevice has `{table['libdevice']}`"
        facts.append(("NVPTX", advice))
    operands = table.get("operands", "").replace(",", "").split()
    signature = declaration(intrinsic, name, operands)
    return Entry(name, table["does"], signature, facts=tuple(facts), link=_link(table))


def _link(table: dict[str, Any]) -> str:
    page: str = table["manual"]
    return page if page.startswith("https:") else f"https://llvm.org/docs/{page}"
