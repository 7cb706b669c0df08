"""Projects whose kernels lie in headers, and what an editor should show for each."""

from pathlib import Path
from typing import NamedTuple

_FILES = {
    "common.cuh": "#pragma once\n#define TILE 32\n",
    "kernel.cuh": """\
#pragma once
template <typename T, int N>
__global__ void scale(T *x, T a) {
  int i = blockIdx.x * TILE + threadIdx.x;
  for (int j = 0; j < N; j++)
    x[i * N + j] *= a;
}
""",
    "selfcontained.cuh": """\
#pragma once
template <typename T>
__global__ void twice(T *x) {
  x[threadIdx.x] *= 2;
}
__device__ inline float helper(float v) {
  return v * v + 1.f;
}
""",
    "needs_context.cuh": """\
// Valid where context.cu includes it, after common.cuh.
__global__ void fill(float *x) { x[threadIdx.x] = TILE; }
""",
    "flip.hpp": """\
#pragma once
__global__ void flip(int *x) {
  int flipped = threadIdx.x ^ 255;
  *x = flipped;
}
""",
    "host.h": "#pragma once\nstruct Options {\n  int size;\n};\n",
    "host.cpp": '#include "host.h"\n',
    "context.cu": '#include "common.cuh"\n#include "needs_context.cuh"\n#include "flip.hpp"\n',
    "main.cu": """\
#include "common.cuh"
#include "kernel.cuh"
#include "selfcontained.cuh"
void run(float *f, double *d) {
  scale<float, 1><<<1, 32>>>(f, 2);
  scale<double, 4><<<1, 32>>>(d, 2);
  twice<<<1, 32>>>(f);
}
__global__ void user(float *x) {
  x[threadIdx.x] = helper(x[threadIdx.x]);
}
""",
}


class Header(NamedTuple):
    path: str
    line: str  # Part of a line that makes code.
    hint: str  # Part of that line's hint.
    lens: str | None  # The start of a lens just above it, if it lies in a kernel.


SMALL_HEADERS = [
    Header("selfcontained.cuh", "x[threadIdx.x] *= 2", "st.global", "twice<float>"),
    Header("selfcontained.cuh", "return v * v", "fma.rn.f32", None),
    Header("needs_context.cuh", "void fill", "st.global", "fill ·"),
    Header("flip.hpp", "int flipped", "xor.b32", "flip ·"),
    Header("kernel.cuh", "*= a", "st.global", "scale<double, 4>"),
]

_INTRODUCTION, _CONCEPTS = "Samples/0_Introduction", "Samples/2_Concepts_and_Techniques"
SAMPLE_HEADERS = [
    Header(
        f"{_CONCEPTS}/shfl_scan/shfl_integral_image.cuh",
        "tidx = blockIdx.x",
        "mad.lo.s32",
        "shfl_vertical_shfl ·",
    ),
    Header(
        f"{_CONCEPTS}/threadFenceReduction/threadFenceReduction_kernel.cuh",
        "void reduceSinglePass",
        "ld.param",
        "reduceSinglePass<",
    ),
    Header(
        f"{_INTRODUCTION}/simpleVoteIntrinsics/simpleVote_kernel.cuh",
        "__any_sync(mask, input",
        "vote.sync.any",
        "VoteAnyKernel1 ·",
    ),
]


def write_small_project(folder: Path) -> None:
    for name, text in _FILES.items():
        (folder / name).write_text(text)
