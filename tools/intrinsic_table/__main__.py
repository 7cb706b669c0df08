"""Rewrites the intrinsic tables: `python -m tools.intrinsic_table`, from the repository's root."""

import argparse
import shutil
import sys

from ptxbuild.core.config import toolkit
from ptxbuild.core.reference.intrinsics import MEASUREMENTS, SIGNATURES
from ptxbuild.core.targets.nvptx import ARCHITECTURES
from tools.intrinsic_table.check import measurement_differences, signature_differences
from tools.intrinsic_table.probes import probes_for
from tools.intrinsic_table.rows import measurement_rows
from tools.intrinsic_table.signatures import read_signatures, signature_row
from tools.intrinsic_table.tables import write_table

# Target-independent intrinsics that only newer GPUs have.
ALSO_MEASURED = ("llvm.stackrestore", "llvm.stacksave")


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.intrinsic_table")
    parser.add_argument(
        "--check",
        nargs="+",
        choices=ARCHITECTURES,
        metavar="ARCH",
        help="write nothing; measure on these architectures and list what differs from the tables",
    )
    checked_architectures = parser.parse_args().check
    tblgen = shutil.which("llvm-tblgen-22") or sys.exit("needs llvm-tblgen-22, from llvm-22-dev")
    ptxas = toolkit.ptxas_path() or sys.exit(f"needs ptxas: {toolkit.INSTALL_ADVICE}")
    intrinsics = read_signatures(tblgen)
    probes = [
        probe
        for intrinsic in intrinsics
        if intrinsic.name.startswith("llvm.nvvm.") or intrinsic.name in ALSO_MEASURED
        for probe in probes_for(intrinsic)
    ]
    if checked_architectures:
        differences = [
            *signature_differences(intrinsics),
            *measurement_differences(ptxas, probes, checked_architectures),
        ]
        sys.exit("\n".join(differences) or None)
    measurements = measurement_rows(ptxas, probes, list(ARCHITECTURES))
    write_table(MEASUREMENTS.path, "name, support, lowering, note, refused by", measurements)
    columns = "name, results, parameters, immediates, properties"
    write_table(SIGNATURES.path, columns, map(signature_row, intrinsics))


if __name__ == "__main__":
    main()
