"""Seeded edits. `PTXBUILD_TEST_CORPUS_EDITS=300 pytest -s` makes that many on the corpora too."""

import os
import random
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.compiling import assemble
from support.cuda_edits import cuda_source, difference, kernel_codes, ptx_of, random_edit

HEADER = """\
#pragma once
#define WIDTH 32
template <class T> __device__ T sum_of(T x) {
  __shared__ T parts[WIDTH];
  parts[threadIdx.x] = x;
  __syncthreads();
  for (int i = 1; i < WIDTH; i *= 2) x += parts[i];
  return x;
}
#define MAP(NAME, VALUE) extern "C" __global__ void NAME(float *p) { \\
  float x = p[threadIdx.x]; \\
  p[0] = VALUE; \\
}
"""
SOURCE = """\
#include <cassert>
#include <cstdio>
#include "common.cuh"
constexpr int STEPS = 4;
__constant__ float weights[4] = {1, 2, 3, 4};
namespace inner {
__device__ float halved(float x) { return x / 2; }
__device__ float weighed(float x) { return halved(x) * weights[threadIdx.x]; }
}
MAP(halve, inner::halved(x))
MAP(weigh, inner::weighed(x))
MAP(total, sum_of(x))
MAP(square, x * x)
extern "C" __global__ void report(float *p, int n) {
  int unused;
  for (int i = 0; i < n; i++) printf("%f\\n", sum_of(p[i]));
}
__global__ void checked(int *p, int n) {
  assert(n > threadIdx.x);
  for (int i = 0; i < STEPS; i++) p[i] += n;
}
template <int N> __global__ void fill(int *p) {
  for (int i = 0; i < N; i++) p[i] = threadIdx.x;
}
void launch(int *p) { fill<2><<<1, 1>>>(p); fill<3><<<1, 1>>>(p); }
int twice(int x) {
  return x * 2;
}
"""
# Those that nvcc compiles in about a second.
CANDLE = ["affine.cu", "fill.cu", "reduce.cu", "sort.cu", "ternary.cu", "unary.cu"]
SAMPLES = ["matrixMul.cu", "transpose.cu"]


class Trial:
    """Edits sources, and holds what `watch` would write against nvcc."""

    def __init__(self, workspace, new_workspace, ptxas, scratch, seed):
        self.workspace, self.new_workspace = workspace, new_workspace
        self.ptxas, self.scratch = ptxas, scratch
        self.chance = random.Random(seed)
        self.outcomes, self.differences = Counter(), Counter()

    def edit(self, path, headers, **settings):
        kind, edited, text = random_edit(self.chance, path, headers, 100 + self.outcomes.total())
        before = edited.read_text()
        edited.write_text(text)
        source = cuda_source(path, **settings)
        draft, finish = self.workspace.draft(source)
        if finish:
            outcome, ptx, whole = "spliced", ptx_of(draft), ptx_of(finish())
            assert kernel_codes(ptx) == kernel_codes(whole), (kind, edited)
            assemble(self.ptxas, ptx, self.scratch)
            self.differences.update([difference(ptx, whole)] if ptx != whole else [])
        elif draft.failed:
            outcome = "had errors"
            edited.write_text(before)
        elif draft.work.is_empty:
            outcome, cold = "compiled nothing", self.new_workspace()
            assert ptx_of(draft) == ptx_of(cold.build(source)), (kind, edited)
            assert self.workspace.check(source, None) == cold.check(source, None), (kind, edited)
            cold.end_round()
        else:
            outcome = "compiled whole"
        self.outcomes[outcome] += 1
        self.workspace.end_round()

    def settle(self, path, **settings):
        build = self.workspace.build(cuda_source(path, **settings))
        self.workspace.end_round()
        return ptx_of(build)


@pytest.fixture
def trial(workspace, new_workspace, nvcc, ptxas, tmp_path_factory):
    seed = int(os.environ.get("PTXBUILD_TEST_SEED", "1"))
    return Trial(workspace, new_workspace, ptxas, tmp_path_factory.mktemp("scratch"), seed)


def test_each_draft_is_right_and_settles_to_what_nvcc_writes(trial, nvcc, tmp_path):
    (source := tmp_path / "k.cu").write_text(SOURCE)
    (header := tmp_path / "common.cuh").write_text(HEADER)
    trial.settle(source)
    for _ in range(24):
        trial.edit(source, [header])
        subprocess.run([nvcc, "-ptx", "-w", "-arch=sm_80", "k.cu"], cwd=tmp_path, check=True)
        assert trial.settle(source) == (tmp_path / "k.ptx").read_text()
    assert trial.outcomes.keys() >= {"spliced", "compiled nothing", "compiled whole"}


def test_drafts_have_nvccs_own_line_information(trial, tmp_path):
    (source := tmp_path / "k.cu").write_text(SOURCE)
    (header := tmp_path / "common.cuh").write_text(HEADER)
    for _ in range(12):
        trial.settle(source, **{"line-info": True})
        trial.edit(source, [header], **{"line-info": True})
    assert trial.outcomes["spliced"] > 6
    assert not trial.differences


if COUNT := int(os.environ.get("PTXBUILD_TEST_CORPUS_EDITS", "0")):

    def test_the_corpora(trial, shared, tmp_path):
        shutil.copytree(
            shared / "corpus", root := tmp_path / "corpus", copy_function=shutil.copyfile
        )
        (common,) = {each.parent for each in root.rglob("helper_cuda.h")}
        settings = {"std": "c++17", "relaxed-constexpr": True, "include": [str(common)]}
        sources = [next(root.rglob(name)) for name in (*CANDLE, *SAMPLES)]
        sizes = []
        for number in range(COUNT):
            path = sources[number % len(sources)]
            trial.settle(path, **settings)  # Another source's edit may have changed a header.
            trial.edit(path, list(path.parent.glob("cuda_utils.cuh")), **settings)
            sizes.append(_megabytes())
        start, end = max(sizes[: COUNT // 4]), max(sizes[-COUNT // 4 :])
        print(f"\n{COUNT} edits: {dict(trial.outcomes)}")
        print(f"{trial.differences.total()} of the spliced differed: {dict(trial.differences)}")
        print(f"Memory: at most {start} MB in the first quarter, and {end} MB in the last")
        assert end < 1.25 * start


def _megabytes():
    return int(re.search(r"VmRSS:\s+(\d+)", Path("/proc/self/status").read_text())[1]) // 1024
