import argparse
import tempfile
from pathlib import Path

from benchmarks import (
    amd,
    build_systems,
    building,
    checking,
    cuda,
    cuda_edits,
    serving,
    shapes,
    threads,
    viewing,
)
from benchmarks.measuring import CORES, Project

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *amd.BENCHMARKS,
        *build_systems.BENCHMARKS,
        *building.BENCHMARKS,
        *checking.BENCHMARKS,
        *cuda.BENCHMARKS,
        *cuda_edits.BENCHMARKS,
        *serving.BENCHMARKS,
        *shapes.BENCHMARKS,
        *threads.BENCHMARKS,
        *viewing.BENCHMARKS,
    )
}


def main():
    parser = argparse.ArgumentParser(description="Times ptxbuild beside its peers.")
    parser.add_argument("names", nargs="*", help=f"default: {' '.join(BENCHMARKS)}")
    names = parser.parse_args().names or BENCHMARKS
    print(f"Medians on {CORES} cores.\n")
    print("| work | ptxbuild | peer | peer's time | ratio |\n" + "| --- " * 5 + "|")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            for row in BENCHMARKS[name](Project(Path(folder))):
                print(row, flush=True)


main()
