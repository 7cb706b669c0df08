"""Writes the signatures of the installed libdevice: `python -m tools.libdevice_table`."""

import re
import sys
from pathlib import Path

from llvmlite import binding

from ptxbuild.core.config import toolkit
from ptxbuild.core.reference.libdevice import SIGNATURES

_DEFINITION = re.compile(r"^define (.+) @(__nv_\w+)\((.*)\)", re.MULTILINE)


def signature_table(libdevice: str) -> str:
    module = binding.parse_bitcode(Path(libdevice).read_bytes())
    rows = sorted(
        f"{name}\t{result}\t{parameters}\n"
        for result, name, parameters in _DEFINITION.findall(str(module))
    )
    return "# Written by tools.libdevice_table: name, result, parameters\n" + "".join(rows)


if __name__ == "__main__":
    found = toolkit.libdevice_path() or sys.exit(f"No libdevice: {toolkit.INSTALL_ADVICE}")
    Path(SIGNATURES.path).write_text(signature_table(found), encoding="utf-8", newline="\n")
