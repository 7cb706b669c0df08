"""Performance hints. A comment `<-- RULE: words` marks each line that must have one."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ptxbuild.core.rules.catalog import load_rule
from ptxbuild.core.tools.ptxas import find_ptxas
from support.compiling import TRIPLE, diagnostics, line_of, marked_lines
from support.examining import read_file

pytestmark = pytest.mark.usefixtures("ptxas")

GLOBAL_MEMORY = """
__global__ void strided(float *x) { // ptxbuild: block=64
  x[threadIdx.x * 8] = 0; // <-- uncoalesced-access: 32 sectors for each request, where 4 would do;
}
__global__ void wide(double *x) {
  x[threadIdx.x * 64] = 0; // <-- uncoalesced-access: where 8 would do, assuming blocks of 256
}
__global__ void atomics(int *x) {
  atomicAdd(x + threadIdx.x * 32, 1); // <-- uncoalesced-access: this atomic takes 32
}
__global__ void row_sums(const float *x, float *out, int n) {
  float sum = 0;
  for (int k = 0; k < n; ++k)
    sum += x[threadIdx.x * n + k]; // <-- uncoalesced-access: rows of 32 bytes or more
  out[threadIdx.x] = sum;
}
__global__ void volume(float *v, int ny, int nz) {
  v[(threadIdx.x * ny + threadIdx.y) * nz + threadIdx.z] = 0; // <-- uncoalesced-access: another row
}
__global__ void volume_in_order(float *v, int nx, int ny) {
  v[(threadIdx.z * ny + threadIdx.y) * nx + threadIdx.x] = 0;
}
__global__ void column_for_each_block(float *x, int n) {
  x[threadIdx.x * n + blockIdx.x] = 0; // <-- uncoalesced-access: another row
}
__global__ void blas(float *x, int step) { x[(blockIdx.x * blockDim.x + threadIdx.x) * step] = 0; }
template <int N> __global__ void merged(float *x) {
  x[threadIdx.x * N] = 0; // <-- uncoalesced-access: 32 sectors
}
template __global__ void merged<4>(float *);
template __global__ void merged<16>(float *);
template __global__ void merged<1>(float *);
#define CLEAR(NAME, STEP) __global__ void NAME(float *x) { x[threadIdx.x * STEP] = 0; }
CLEAR(clear_some, 4)
CLEAR(clear_few, 16) // <-- uncoalesced-access: in `CLEAR`, lanes are 64 bytes apart
__global__ void quads(float *__restrict__ x) {
  for (int j = 0; j < 4; ++j) x[threadIdx.x * 4 + j] = j; // <-- split-vector-access: 16 adjacent
}
__global__ void any_stride(float *x, int step) { x[threadIdx.x * step] = 0; }
__global__ void gather(float *x, const int *at) { x[threadIdx.x] = x[at[threadIdx.x] * 64]; }
__global__ void small(float *x) { x[threadIdx.x * 2] = 0; }
__global__ void one_lane(float *x) { if (threadIdx.x % 32 == 0) x[threadIdx.x * 64] = 0; }
__global__ void triples(float3 *x, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = make_float3(x[i].y, x[i].z, x[i].x);
}
__global__ void column_block(float *x, int n) {
  float sum = 0;
  for (int k = threadIdx.y; k < n; k += blockDim.y) sum += x[threadIdx.x * n + k];
  x[0] = __shfl_xor_sync(~0u, sum, 1);
}
"""

SHARED_MEMORY = """
// ptxbuild: block=32
template <class T, int Row> __device__ void column(T *out) {
  __shared__ T tile[32][Row];
  for (int i = 0; i < 32; ++i) tile[i][threadIdx.x % Row] = out[i];
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x][0]; // <-- bank-conflict: 16-way bank conflict; pad each row by 8
}
__global__ void quads(float4 *out) { column<float4, 32>(out); }
__global__ void doubles(double *out) { column<double, 32>(out); }
__global__ void padded(float *out) { column<float, 33>(out); }
__global__ void matrices(unsigned *out) {
  __shared__ __align__(16) char rows[32][128];
  unsigned plain = __cvta_generic_to_shared(rows[threadIdx.x]), a, b;
  unsigned swizzled = plain + threadIdx.x % 8 * 16;
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(a) : "r"(plain) : "memory"); // <-- bank-conflict: an 8-way
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(b) : "r"(swizzled) : "memory");
  out[threadIdx.x] = a + b;
}
__global__ void atomics(int *out) {
  __shared__ int bins[1024];
  atomicAdd(&bins[threadIdx.x / 8], 1);
  atomicAdd(&bins[threadIdx.x / 2 * 32], 1); // <-- bank-conflict: a 32-way
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x / 16 * 32];
}
__global__ void joined_by_ptxas(float *out) {
  __shared__ float s[128];
  for (int j = 0; j < 4; ++j) s[threadIdx.x * 4 + j] = out[j * 32 + threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = s[threadIdx.x];
}
__global__ void pairs(float *out, int n) {
  __shared__ float s[1024];
  s[threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 900; k += 3)
    sum += s[2 * threadIdx.x + k]; // <-- bank-conflict: a 2-way
  out[threadIdx.x] = sum + s[2 * threadIdx.x + 1];
}
__global__ void any_pitch(float *out, int pitch) {
  extern __shared__ float s[];
  out[threadIdx.x] = s[threadIdx.x * pitch];
}
"""

ARITHMETIC = """
// ptxbuild: arch=sm_80,sm_86
#include <cuda_bf16.h>
#include <cstdio>
__global__ void literal(float *x) {
  x[threadIdx.x] *= 0.1; // <-- double-precision: sm_86 runs at 1/64
}
__global__ void function(float *x) {
  x[threadIdx.x] = exp(double(x[threadIdx.x])); // <-- double-precision: in double precision
}
__global__ void doubles(double *out, const float *x) { out[threadIdx.x] = 0.1 * x[threadIdx.x]; }
__global__ void careful_sum(float *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += x[i];
  x[0] = sum;
}
__global__ void library(float *x, __nv_bfloat16 *y, int n) {
  for (int i = threadIdx.x; i < n; i += 256) x[i] = sinf(x[i]), y[i] = y[i] * __nv_bfloat16(0.3);
  printf("%f", x[0]);
}
__global__ void wrap(float *x, size_t period, size_t n) {
  for (size_t i = threadIdx.x; i < n; i += 256) {
    float value = x[i];
    size_t at = i % period; // <-- division-in-loop: 64-bit
    x[n + at] = value;
  }
}
__global__ void rows(float *x, int width, int n) {
  for (int i = threadIdx.x; i < n; i += 256)
    x[i] = i / width; // <-- division-in-loop: by a variable
}
__global__ void by_constant(float *x, size_t n) {
  for (size_t i = threadIdx.x; i < n; i += 256) x[i] = i % 48;
}
__global__ void once(int *x, int width) { x[threadIdx.x] = threadIdx.x / width; }
__global__ void elements(int *x, const int *y, int n) {
  for (int i = threadIdx.x; i < n; i += 256) x[i] /= y[i];
}
"""

SPACES = """
// ptxbuild: arch=sm_80
struct Table { float values[64]; };
__device__ __noinline__ float pick(const Table *table, int i) {
  return table->values[i]; // <-- local-memory: copies a parameter of 256 bytes
}
__global__ void copied(Table table, float *out) { out[threadIdx.x] = pick(&table, threadIdx.x); }
__global__ void in_place(const __grid_constant__ Table table, float *out) {
  out[threadIdx.x] = table.values[threadIdx.x];
}
__global__ void indexed(const int *keys, float *out, int n) {
  float sums[16] = {};
  for (int i = 0; i < n; ++i)
    sums[keys[i] & 15] += 1; // <-- local-memory: an array of 64 bytes
  out[threadIdx.x] = sums[0] + sums[15];
}
__global__ void loaded(float **rows, int n) {
  __shared__ float *kept[2];
  __shared__ float own[256];
  if (threadIdx.x < 2) kept[threadIdx.x] = n > 256 ? rows[threadIdx.x] : own;
  __syncthreads();
  float *row = kept[0], *stated = kept[1];
  __builtin_assume(__isGlobal(stated));
  for (int i = threadIdx.x; i < n; i += 256) {
    row[i] = 0; // <-- generic-access: is loaded from memory
    stated[i] = 0;
  }
}
__global__ void either(float *x, int n, bool is_small) {
  __shared__ float copy[1024];
  copy[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  const float *from = is_small ? copy : x;
  float sum = 0;
  for (int i = 0; i < n; ++i)
    sum += from[i]; // <-- generic-access: global or shared
  x[threadIdx.x] = sum;
}
__global__ void outside_loops(float *x, bool is_small) {
  __shared__ float copy[1024];
  (is_small ? copy : x)[threadIdx.x] = 0;
}
"""

LOADED_POINTER = f"""{TRIPLE}
define ptx_kernel void @clear(ptr %rows, i32 %n) {{
entry:
  %row = load ptr, ptr %rows ; <-- here
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %cell = getelementptr float, ptr %row, i32 %i
  store float 0.0, ptr %cell ; <-- here
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}}
"""


def hints(workspace, path):
    """The message of each hint, by its line and rule."""
    text = path.read_text()
    found = read_file(workspace, path).check(find_ptxas()).diagnostics
    assert not [each for each in found if each.severity == "error"]
    listed = [each for each in found if load_rule(each.rule).is_performance]
    by_place = {(line_of(text, each.span.start), each.rule): each.message for each in listed}
    assert len(by_place) == len(listed)
    return by_place


@pytest.mark.usefixtures("nvcc")
@pytest.mark.parametrize(
    "text",
    [GLOBAL_MEMORY, SHARED_MEMORY, ARITHMETIC, SPACES],
    ids=["global memory", "shared memory", "arithmetic", "spaces"],
)
def test_only_the_marked_lines_have_hints(workspace, tmp_path, text):
    (path := tmp_path / "k.cu").write_text(text)
    marks = re.finditer(r"<-- ([\w-]+): (.*)", text)
    wanted = {(line_of(text, each.start()), each[1]): each[2] for each in marks}
    found = hints(workspace, path)
    assert set(found) == set(wanted), found
    for place, words in wanted.items():
        assert words in found[place]


@pytest.mark.parametrize(
    ("settings", "severities"),
    [
        ({}, []),
        ({"performance": True}, ["hint"]),
        ({"rules": {"generic-access": "warning"}}, ["warning"]),
        ({"performance": True, "rules": {"generic-access": "off"}}, []),
    ],
)
def test_hints_run_on_request_or_when_raised(workspace, ptxas, settings, severities):
    found = diagnostics(workspace, LOADED_POINTER, ptxas, **settings)
    assert [each.severity for each in found] == severities


@pytest.mark.usefixtures("nvcc")
def test_a_line_of_a_header_has_one_hint_for_all_sources(tmp_path):
    (tmp_path / "k.cuh").write_text("__global__ void k(float *x) { x[threadIdx.x * STEP] = 0; }")
    for step in (4, 8):
        (tmp_path / f"k{step}.cu").write_text(f'#define STEP {step}\n#include "k.cuh"\n')
    program = Path(sys.executable).with_name("ptxbuild")
    command = [program, "check", "--performance", "--output-format", "json"]
    (hint,) = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True).stdout)
    assert (hint["path"], "32 sectors" in hint["message"]) == ("k.cuh", True)


def test_a_generic_access_shows_where_its_trail_ends(workspace):
    (found,) = diagnostics(workspace, LOADED_POINTER, performance=True)
    lines = [line_of(LOADED_POINTER, each.span.start) for each in (*found.related, found)]
    assert lines == marked_lines(LOADED_POINTER)


def test_a_pointer_without_code_of_its_own_is_found_in_ir(workspace, shared):
    text = (shared / "kernel-mistakes/ir-shared-address-through-integer.ll").read_text()
    (found,) = diagnostics(workspace, text)
    assert [line_of(text, each.span.start) for each in found.related] == marked_lines(text)


def test_a_local_array_needs_the_word_of_ptxas(workspace, ptxas, shared):
    text = (shared / "faults/ir/why.ll").read_text()
    assert diagnostics(workspace, text, performance=True) == []
    (found,) = diagnostics(workspace, text, ptxas, performance=True)
    assert text[slice(*found.span)] == "%v = load float, ptr %e"
    assert text[slice(*found.related[0].span)].startswith(("%buf = alloca", "%slot"))


def test_an_array_that_ptxas_removes_has_no_hint(workspace, tmp_path):
    text = """.version 8.0
.target sm_80
.address_size 64
.visible .entry k(.param .u64 out, .param .u64 at) {
  .local .align 16 .b8 array[16];
  .reg .b64 %p, %a, %b, %i;
  .reg .b32 %v;
  ld.param.u64 %p, [out];
  mov.u64 %a, array;
  st.local.v4.u32 [%a], {1, 2, 3, 4};
  ld.param.u64 %i, [at];
  add.u64 %b, %a, %i;
  ld.local.u32 %v, [%b];
  st.global.u32 [%p], %v;
}
"""
    (path := tmp_path / "k.ptx").write_text(text)
    assert hints(workspace, path) == {}
    path.write_text(text.replace("array[16]", "array[1024]"))
    assert list(hints(workspace, path)) == [(13, "local-memory")]


@pytest.mark.usefixtures("nvcc")
@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("cu-double-literal.cu", "double-precision"),
        ("cu-array-in-local-memory.cu", "local-memory"),
        ("cu-bank-conflict.cu", "bank-conflict"),
        ("cu-uncoalesced-rows.cu", "uncoalesced-access"),
        ("ir-vector-load-split-by-alignment.ll", "split-vector-access"),
    ],
)
def test_reported_mistakes_and_their_twins(workspace, shared, name, rule):
    path = shared / "kernel-mistakes" / name
    assert list(hints(workspace, path)) == [(*marked_lines(path.read_text()), rule)]
    assert hints(workspace, path.with_suffix(".ok" + path.suffix)) == {}


@pytest.mark.usefixtures("nvcc")
def test_assorted_slow_kernels(workspace, shared):
    assert list(hints(workspace, shared / "kernel-mistakes/assorted.cu")) == [
        (21, "double-precision"),
        (26, "local-memory"),
        (30, "uncoalesced-access"),
        (34, "bank-conflict"),
        (39, "split-vector-access"),
        (41, "register-spill"),
    ]


@pytest.mark.usefixtures("nvcc")
def test_the_transposes(workspace, shared, tmp_path):
    samples = shared / "corpus/cuda-samples"
    text = next(samples.rglob("transpose.cu")).read_text()
    shutil.copytree(samples / "Common", tmp_path, dirs_exist_ok=True)
    (tmp_path / "ptxbuild.toml").write_text('[cuda]\ninclude = ["."]\n')
    (path := tmp_path / "transpose.cu").write_text(text)
    headers = {line_of(text, e.start()): e[1] for e in re.finditer(r"__global__ void (\w+)", text)}
    found = {
        (headers[max(each for each in headers if each <= line)], rule): message
        for (line, rule), message in hints(workspace, path).items()
    }
    naive, coalesced = (
        ("transposeNaive", "uncoalesced-access"),
        ("transposeCoalesced", "bank-conflict"),
    )
    assert list(found) == [naive, coalesced]
    assert "32-way" in found[coalesced]
