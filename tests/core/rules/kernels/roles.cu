// ptxbuild: arch=sm_90 block=128
// A comment that names a rule marks a line where it must object, or one related to that.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>
#define KERNEL extern "C" __global__ void
#define t threadIdx.x
#define OFFSET(pointer) static_cast<unsigned>(__cvta_generic_to_shared(pointer))
namespace cg = cooperative_groups;

__device__ void prepare(long *barrier, int count) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(OFFSET(barrier)), "r"(count) : "memory");
}

__device__ void arrive(long *barrier) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(OFFSET(barrier)) : "memory");
}

__device__ void await(long *barrier, int parity) {
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1;"
               "@!p bra again; }" ::"r"(OFFSET(barrier)), "r"(parity) : "memory");
}

KERNEL expects_bytes_too_soon() {
  __shared__ long full;
  if (t == 0) prepare(&full, 1);
  if (t != 32) return;
  unsigned at = OFFSET(&full);
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 8;" ::"r"(at)); // uninitialized-mbarrier
}

KERNEL races_after_an_mbarrier(float *x) {
  __shared__ long full;
  __shared__ float s[128];
  if (t == 0) prepare(&full, 128);
  __syncthreads();
  arrive(&full);
  await(&full, 0);
  s[t] = x[t];
  x[t] = s[127 - t]; // shared-memory-race
}

KERNEL only_one_thread_awaits_its_copy(const float *in, float *out) {
  __shared__ float s[128];
  __pipeline_memcpy_async(&s[t], &in[t], 4);
  __pipeline_commit();
  if (t == 0) __pipeline_wait_prior(0);
  __syncthreads();
  out[t] = s[127 - t]; // unawaited-copy
}

KERNEL idle_threads_come_round_again(float *x) {
  __shared__ float s[128];
  s[t] = x[t];
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half; half /= 2)
    if (t < half) {
      s[t] += s[t + half];
      __syncthreads(); // divergent-barrier
    }
  if (t == 0) *x = s[0];
}

KERNEL splits_by_the_index_in_the_grid(float *x) {
  unsigned i = blockIdx.x * blockDim.x + t;
  if (i % 2) {
    x[i] = 1;
    __syncthreads(); // divergent-barrier
  }
  x[i + 4096] = x[i ^ 1];
}

// All that follow are right.

KERNEL one_lane_waits_for_its_warp(float *x) {
  __shared__ long full;
  __shared__ float s[128];
  if (t == 0) prepare(&full, 128);
  __syncthreads();
  s[t] = x[t];
  arrive(&full);
  if (t % 32 == 0) await(&full, 0);
  __syncwarp();
  x[t] = s[127 - t];
}

KERNEL halves_take_turns(float *x) {
  __shared__ long first_is_done;
  __shared__ float s[64];
  if (t == 0) prepare(&first_is_done, 64);
  __syncthreads();
  await(&first_is_done, t < 64);
  s[t % 64] = x[t];
  asm volatile("bar.sync 1, 64;" ::: "memory");
  x[t] = s[63 - t % 64];
  s[63 - t % 64] = 0;
  arrive(&first_is_done);
}

KERNEL tiles_of_two_warps(float *x) {
  __shared__ float s[128];
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  s[t] = x[t];
  tile.sync();
  x[t] = s[t ^ 32];
}

KERNEL idle_threads_leave(float *x) {
  __shared__ float s[128];
  s[t] = x[t];
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half; half /= 2) {
    if (t >= half) return;
    s[t] += s[t + half];
    __syncthreads();
  }
  *x = s[0];
}
