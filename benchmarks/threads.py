"""The analysis of what threads do, against `nvcc -ptx`, and at ten times the size."""

import time
from contextlib import closing
from tempfile import TemporaryDirectory

from benchmarks.cuda_edits import FLAGS, SHARED
from benchmarks.measuring import Row
from ptxbuild.core.artifacts.artifact import Artifact
from ptxbuild.core.artifacts.studies import study_kernels
from ptxbuild.core.config import toolkit
from ptxbuild.core.config.options import Options
from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.runtime.cache import Cache
from ptxbuild.core.targets.nvptx import DEFAULT_TRIPLE
from ptxbuild.core.targets.target import Target

ROUND = """
  tile[t] = sum * {}.f;
  __syncthreads();
  if (t < 128) sum += tile[t + 128] + x[t];
  __syncthreads();
"""


def corpus_threads(project):
    for corpus in (SHARED / "corpus/candle", SHARED / "corpus/cuda-samples"):
        if not (sources := sorted(corpus.rglob("*.cu"))):
            yield f"`{corpus.name}` is left out: it needs {corpus}."
            continue
        compiled = [_compiled(project, each, f"-I{corpus}/Common") for each in sources]
        peer = "`nvcc -ptx`", sum(seconds for seconds, _ in compiled)
        for hints, title in ((False, "threads followed"), (True, "with performance hints")):
            seconds = sum(_analysed(ptx, hints) for _, ptx in compiled)
            yield Row(f"All of {corpus.name}, {title}", seconds, *peer)


def large_kernel_threads(project):
    times = []
    for rounds in (1, 100, 1000):  # The first pays for the imports.
        body = "".join(ROUND.format(number + 2) for number in range(rounds))
        start = "__shared__ float tile[256]; unsigned t = threadIdx.x; float sum = 1;"
        source = project.root / "k.cu"
        source.write_text(f"__global__ void k(float *x) {{ {start} {body} x[t] = sum; }}")
        times.append(_analysed(_compiled(project, source)[1], hints=True))
    yield Row("Threads of a kernel with 2,000 barriers", times[2], "the same with 200", times[1])


def _compiled(project, source, *options):
    """The seconds that nvcc took, and its PTX."""
    if source.name.startswith("cdp"):  # It launches kernels from the device.
        options += ("-rdc=true",)
    seconds = project.run(toolkit.nvcc_path(), *FLAGS, "-w", *options, source, "-o", "out.ptx")
    return seconds, (project.root / "out.ptx").read_text()


def _analysed(ptx, hints):
    """The seconds that the rules take on all kernels, with an empty cache and no known blocks."""
    artifact = Artifact(ptx, Target(DEFAULT_TRIPLE, "sm_80"), source_map=None)
    settings = FileSettings(Options())._replace(performance_hints=hints)
    with TemporaryDirectory() as folder, closing(Cache(folder, 1 << 30)) as cache:
        start = time.perf_counter()
        study_kernels(artifact, (), {}, settings, cache)
        return time.perf_counter() - start


BENCHMARKS = corpus_threads, large_kernel_threads
