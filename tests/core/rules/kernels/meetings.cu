// ptxbuild: arch=sm_80
// A comment that names a rule marks a line where it must object, or one related to that.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>
#define KERNEL extern "C" __global__ void
#define t threadIdx.x
namespace cg = cooperative_groups;

KERNEL barrier_in_both_branches(float *x) {
  if (t % 2) {
    x[t] = 1;
    __syncthreads(); // divergent-barrier
    x[t + 64] = x[t ^ 1] * 3;
  } else {
    atomicAdd(x, 1);
    asm volatile("bar.sync 0;" ::: "memory");
    atomicAdd(x + 1, 2);
  }
}

KERNEL barrier_in_shrinking_tree(float *x) { // ptxbuild: block=128
  __shared__ float s[128];
  s[t] = x[t];
  __syncthreads();
#pragma unroll 1
  for (unsigned half = 64; half; half /= 2)
    if (t < half) {
      s[t] += s[t + half];
      __syncthreads(); // divergent-barrier
    }
  x[t] = s[0];
}

KERNEL rounds_differ(float *x) { // ptxbuild: block=128
#pragma unroll 1
  for (int i = t; i < 200; i += 128) {
    x[i] *= 2;
    __syncthreads(); // divergent-barrier
  }
  x[t] += 1;
}

__device__ __noinline__ void wait_for_all() { __syncthreads(); } // divergent-barrier

KERNEL barrier_in_callee(float *x) {
  if (t == 0) wait_for_all();
  x[t] = 1;
}

KERNEL mask_omits_callers(float *x) { // ptxbuild: block=64
  x[t] = __shfl_xor_sync(0xffff, x[t], 1); // wrong-lane-mask
}

KERNEL one_group_too_few(const float *in, float *out) { // ptxbuild: block=64
  __shared__ float stage[2][64];
  for (int k = 0; k < 2; k++) {
    __pipeline_memcpy_async(&stage[k][t], &in[k * 64 + t], 4);
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  out[t] = stage[0][t];
  out[t + 64] = stage[1][t]; // unawaited-copy
}

KERNEL awaited_but_not_shared(const float *in, float *out) { // ptxbuild: block=64
  __shared__ float stage[64];
  __pipeline_memcpy_async(&stage[t], &in[t], 4);
  __pipeline_commit();
  __syncthreads();
  __pipeline_wait_prior(0);
  out[t] = stage[63 - t]; // shared-memory-race
}

// All that follow are right.

KERNEL leaves_early(float *x, int n) {
  __shared__ float s[64];
  if (t >= 64) return;
  s[t] = x[t];
  __syncthreads();
  if (blockIdx.x * 64 + t >= n) return;
  __syncthreads();
  x[t] = s[63 - t];
}

KERNEL size_is_a_multiple_of_the_block(float *x, int n) {
  for (int i = t; i < n; i += blockDim.x) {
    x[i] *= 2;
    __syncthreads();
  }
  x[t] += 1;
}

KERNEL roles_meet_unaligned(float *x) { // ptxbuild: block=64
  if (t < 32) {
    atomicAdd(x, 1);
    asm volatile("barrier.sync 1, 64;" ::: "memory");
    x[t] = 3;
  } else {
    asm volatile("barrier.sync 1, 64; // the other role" ::: "memory");
    atomicAdd(x + 1, 2);
  }
}

KERNEL last_lanes_have_no_more_to_do(float *x) {
  if (t < 8) {
    float v = x[t];
    for (int d = 4; d; d /= 2) v += __shfl_down_sync(~0u, v, d);
    if (!t) *x = v;
  }
}

KERNEL mask_from_a_vote(float *x) { // ptxbuild: block=64
  unsigned mask = __ballot_sync(~0u, t % 32 < 20);
  float v = x[t];
  if (t % 32 < 20) v = __shfl_sync(mask, v, 0);
  if (t % 3) v = __shfl_sync(__activemask(), v, 1);
  x[t] = v;
}

KERNEL warps_agree_by_their_data(float *x, const int *lengths) { // ptxbuild: block=128
  float v = x[t];
  for (int i = t % 32; i < lengths[t / 32]; i += 32) v += __shfl_xor_sync(~0u, v, 1);
  x[t] = v;
}

KERNEL tiles(float *x) { // ptxbuild: block=128
  __shared__ float s[128];
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  float v = x[t];
  if (tile.meta_group_rank() % 2) {
    s[t] = tile.shfl_down(v, 1);
    tile.sync();
    v = s[t ^ 7];
  }
  x[t] = v;
}

KERNEL pipelined(const float *in, float *out, int n) { // ptxbuild: block=64
  __shared__ float stage[3][64];
  float sum = 0;
  for (int k = -2; k < n; k++) {
    __syncthreads();
    if (k + 2 < n) __pipeline_memcpy_async(&stage[(k + 2) % 3][t], &in[(k + 2) * 64 + t], 4);
    __pipeline_commit();
    __pipeline_wait_prior(2);
    __syncthreads();
    if (k >= 0) sum += stage[k % 3][63 - t];
  }
  out[t] = sum;
}
