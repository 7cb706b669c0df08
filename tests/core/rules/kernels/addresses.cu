// ptxbuild: arch=sm_80
// A comment that names a rule marks a line where it must object, or one related to that.
#define KERNEL extern "C" __global__ void
#define t threadIdx.x

__constant__ float weights[8];

KERNEL before_the_start(float *x) {
  __shared__ float s[1024];
  s[t] = x[t];
  __syncthreads();
  x[t] = s[int(t) - 1]; // out-of-bounds
}

KERNEL __launch_bounds__(128) one_past_in_a_guarded_kernel(float *x, int n) {
  __shared__ float s[128];
  int i = blockIdx.x * 128 + t;
  if (i >= n) return;
  s[t] = x[i];
  __syncthreads();
  x[i] = s[t + 1]; // out-of-bounds
}

KERNEL loop_runs_once_too_often(float *x) {
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k <= 8; k++) sum += weights[k] * x[k]; // out-of-bounds
  x[t] = sum;
}

KERNEL local_array(float *x, const unsigned *keys) {
  float own[8];
  for (int k = 0; k < 8; k++) own[k] = x[k];
  x[t] = own[keys[t] & 15]; // out-of-bounds
}

KERNEL no_dynamic_memory(float *x) { // ptxbuild: block=32 dynamic-shared=0
  extern __shared__ float dynamic[];
  dynamic[t] = x[t]; // out-of-bounds
}

KERNEL vector_at_an_odd_float(float4 *x) {
  __shared__ __align__(16) float s[4100];
  *reinterpret_cast<float4 *>(s + 4 * t + 1) = x[t]; // misaligned-access
  __syncthreads();
  x[t].x = s[t];
}

KERNEL offset_in_assembly(int *x) {
  __shared__ int count;
  size_t offset = __cvta_generic_to_shared(&count);
  asm volatile("red.add.u32 [%0], 1;" ::"l"(offset) : "memory"); // offset-used-as-pointer
  __syncthreads();
  *x = count;
}

KERNEL register_of_assembly(int *x) {
  asm("{ .reg .b32 spare; add.s32 %0, spare, 1; }" : "=r"(x[t])); // unset-register
}

// All that follow are right.

KERNEL sixteen_threads(float *x) {
  __shared__ float s[16];
  s[t] = x[t];
  __syncthreads();
  x[t] = s[t ^ 1];
}

KERNEL arguments_have_limits(float *x, int n, int rank) { // ptxbuild: block=256
  __shared__ float s[32];
  float own[3];
  if (t < n) s[t] = x[t];
  for (int k = 0; k < rank; k++) own[k] = x[k] * weights[k];
  __syncthreads();
  x[t] = s[t % n] + own[rank - 1];
}

KERNEL data_has_limits(const char *text, const unsigned *keys, float *x) { // ptxbuild: block=128
  __shared__ float ascii[128];
  ascii[t] = x[t];
  __syncthreads();
  unsigned key = keys[t] & 15;
  x[t] = ascii[(unsigned char)text[t]] + (key < 8 ? weights[key] : 0);
}

KERNEL rows_are_padded(float *x, int pitch) {
  *reinterpret_cast<float4 *>(x + t * pitch + 1) = make_float4(0, 0, 0, 0);
}

KERNEL other_half_is_constant(float *x, int n) {
  for (int i = t; i < n; i += blockDim.x) x[i] = __ldg(&x[n + i]);
}

KERNEL carry_is_set(unsigned *x) {
  asm volatile("add.cc.u32 %0, %0, 1;" : "+r"(x[0]));
  asm volatile("addc.u32 %0, %0, 0;" : "+r"(x[1]));
}
