// ptxbuild: arch=sm_80
// A comment that names a rule marks a line where it must object, or one related to that.
#include <cuda_fp16.h>
#define KERNEL extern "C" __global__ void
#define t threadIdx.x

KERNEL reverse_by_size(int *d, int n) {
  __shared__ int s[64];
  s[t] = d[t];
  d[t] = s[n - t - 1]; // shared-memory-race
}

KERNEL overwrite_in_next_round(const float *in, float *out, int n) {
  __shared__ float tile[128];
  float sum = 0;
  for (int base = 0; base < n; base += 128) {
    if (base + t < n) tile[t] = in[base + t]; // shared-memory-race
    __syncthreads();
    for (int j = 0; j < min(128, n - base); j++) sum += tile[j];
  }
  out[t] = sum;
}

KERNEL tree_without_barrier(float *x) {
  extern __shared__ float dynamic[];
  dynamic[t] = x[t];
  __syncthreads();
  for (unsigned s = blockDim.x / 2; s; s /= 2)
    if (t < s) dynamic[t] += dynamic[t + s]; // shared-memory-race
  if (!t) *x = dynamic[0];
}

KERNEL warp_partials(float *x) {
  __shared__ float part[32];
  float v = x[t];
  for (int d = 16; d; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  if (t % 32 == 0) part[t / 32] = v;
  x[t] = t < blockDim.x / 32 ? part[t] : 0; // shared-memory-race
}

KERNEL differing_writes(float *x) {
  __shared__ float s[1024];
  s[t / 2] = x[t] * 2; // shared-memory-race
  __syncthreads();
  x[t] = s[t / 2];
}

KERNEL counted_before_cleared(const unsigned char *in, unsigned *out) {
  __shared__ unsigned bins[256];
  for (int i = t; i < 256; i += blockDim.x) bins[i] = 0;
  atomicAdd(&bins[in[t]], 1); // shared-memory-race
  __syncthreads();
  for (int i = t; i < 256; i += blockDim.x) out[i] = bins[i];
}

KERNEL looked_up_before_loaded(const int *keys, const float *table, float *out) {
  __shared__ float copy[128];
  copy[t] = table[t];
  out[t] = copy[keys[t]]; // shared-memory-race
}

__device__ __noinline__ float neighbour(const float *s) { return s[t ^ 32]; }

KERNEL through_a_call(float *x) { // ptxbuild: block=64
  __shared__ float s[64];
  s[t] = x[t]; // shared-memory-race
  x[t] = neighbour(s);
}

KERNEL transposed(float *x) {
  __shared__ float tile[16][17];
  tile[threadIdx.y][t] = x[threadIdx.y * 16 + t];
  __syncwarp();
  x[threadIdx.y * 16 + t] = tile[t][threadIdx.y]; // shared-memory-race
}

// All that follow are right.

KERNEL same_value(const float *x, float *y) {
  __shared__ float scale, flag, sums[32];
  scale = x[blockIdx.x] * 2;
  flag = 0;
  float v = x[t];
  for (int d = 16; d; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  sums[t / 32] = v;
  __syncthreads();
  if (v > 1) flag = 1;
  __syncthreads();
  y[t] = scale + flag + sums[0];
}

KERNEL one_winner(const float *x, const float *best, int *y) {
  __shared__ int winner;
  if (x[t] == *best) winner = t;
  __syncthreads();
  y[t] = winner;
}

KERNEL permuted(const int *order, float *x) {
  __shared__ float s[256];
  s[order[t]] = x[t];
  __syncthreads();
  x[t] = s[t];
}

KERNEL one_warp(float *x) {
  __shared__ float s[32];
  s[t % 32] = x[t];
  __syncwarp();
  x[t] = s[(t + 1) % 32];
}

KERNEL neighbours_with_limits(float *x, int n) {
  __shared__ struct { float few[48], own[256]; } s;
  for (int i = t; i < n; i += blockDim.x) s.few[i] = x[i];
  s.own[t] = x[n + t];
  __syncthreads();
  x[t] = s.few[t % n] + s.own[255 - t];
}

KERNEL parts_at_offsets(float *x, int first, int second) {
  extern __shared__ float dynamic[];
  dynamic[first + t] = x[t];
  dynamic[second + t] = x[t + 1];
  __syncthreads();
  x[t] = dynamic[first + (t ^ 1)] + dynamic[second + (t ^ 1)];
}

KERNEL two_for_each_thread(float *x, int n) {
  extern __shared__ float dynamic[];
  float *other = dynamic + n;
  dynamic[t] = x[t];
  dynamic[t + blockDim.x] = x[t + blockDim.x];
  other[t] = x[n + t];
  __syncthreads();
  x[t] = other[t ^ 1] + dynamic[2 * t];
}

KERNEL eight_threads(float *x) {
  extern __shared__ float dynamic[];
  dynamic[t] = x[t];
  dynamic[t + 8] = x[t + 8];
  __syncthreads();
  x[t] = dynamic[2 * t];
}

KERNEL barrier_if_asked(float *x, int warps) {
  __shared__ float s[256];
  s[t] = x[t];
  if (warps == 3) __syncthreads(); else __syncwarp();
  x[t] = s[(t + 1) % blockDim.x];
}

KERNEL double_buffered(const float *in, float *out, int n) {
  __shared__ float s[2][128];
  float sum = 0;
  s[0][t] = in[t];
  for (int k = 0; k < n; k++) {
    __syncthreads();
    if (k + 1 < n) s[(k + 1) & 1][t] = in[(k + 1) * 128 + t];
    sum += s[k & 1][127 - t];
  }
  s[n & 1][t] = sum;
  __syncthreads();
  out[t] = s[n & 1][t ^ 1];
}

KERNEL named_barriers(const float *in, float *out) { // ptxbuild: block=128
  __shared__ float box[32];
  for (int k = 0; k < 8; k++) {
    if (t < 32) {
      box[t] = in[k * 32 + t];
      asm volatile("bar.arrive 1, 64;" ::: "memory");
      asm volatile("bar.sync 2, 64;" ::: "memory");
    } else if (t < 64) {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      out[k * 32 + t] = box[63 - t];
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}

KERNEL flag_and_spin(float *x) { // ptxbuild: block=64
  __shared__ float value;
  __shared__ volatile int ready;
  if (!t) ready = 0;
  __syncthreads();
  if (t == 32) {
    value = *x;
    __threadfence_block();
    ready = 1;
  }
  if (t < 32) {
    while (!ready) {}
    x[t] = value;
  }
}

KERNEL locked(int *x) { // ptxbuild: block=64
  __shared__ int lock, total;
  if (!t) lock = total = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1)) {}
  total += x[t];
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  x[t] = total;
}

KERNEL tested_before_atomic(int *x, float *y) { // ptxbuild: block=128
  __shared__ int best, bits;
  if (!t) best = bits = 0;
  __syncthreads();
  if (x[t] > best) atomicMax(&best, x[t]);
  int old = bits, seen;
  do old = atomicCAS(&bits, seen = old, __float_as_int(fmaxf(y[t], __int_as_float(old))));
  while (old != seen);
  __syncthreads();
  x[t] = best + bits;
}

KERNEL last_warp_sums(float *x) { // ptxbuild: block=128
  __shared__ float part[4];
  __shared__ unsigned done;
  if (!t) done = 0;
  __syncthreads();
  if (t % 32 == 0) {
    part[t / 32] = x[t];
    __threadfence_block();
    if (atomicAdd(&done, 1) == 3) *x = part[0] + part[1] + part[2] + part[3];
  }
}

KERNEL read_that_the_compiler_hoists(float *x) { // ptxbuild: block=128
  __shared__ float s[128];
  s[t] = x[t];
  __syncthreads();
  if (!t) s[0] = s[0] * s[x[0] > 0];
  asm volatile("" ::: "memory");
  float v = 2;
  if (!t) v = s[0];
  x[t] = v;
}

KERNEL never_asks_which_thread(int *x) {
  __shared__ int s[4];
  s[x[0] & 3] = x[1];
  s[1]++;
  x[2] = s[x[3] & 3];
}
