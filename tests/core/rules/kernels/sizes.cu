// A comment that names a rule marks a line where it must object, or one related to that.
#define KERNEL extern "C" __global__ void
#define t threadIdx.x

extern __shared__ int dynamic[];

KERNEL fills_by_size_and_reads_at_once(const int *in, int *out, int rows, int width) {
#pragma unroll 1
  for (int i = t; i < rows * width; i += blockDim.x) dynamic[i] = in[i]; // shared-memory-race
  int sum = 0;
#pragma unroll 1
  for (int r = 0; r < rows; r++) sum += dynamic[r * width];
  out[t] = sum;
}

KERNEL counts_before_the_bins_are_clear(const unsigned *in, int *out, int bins) {
#pragma unroll 1
  for (int i = t; i < bins; i += blockDim.x) dynamic[i] = 0; // shared-memory-race
  atomicAdd(dynamic + in[t] % bins, 1);
  __syncthreads();
  out[t] = dynamic[t % bins];
}

KERNEL idle_unless_the_border_is_small(int *x, int border) { // ptxbuild: block=16
  __shared__ int s[16];
  if (border >= 8 || t < border) return;
  s[t - border] = x[t]; // shared-memory-race
  x[t] = s[15 - t];
}

KERNEL swaps_by_a_flag(int *x, int downwards) { // ptxbuild: block=64
  __shared__ int s[128];
  s[t] = x[t];
  s[t + 64] = x[t + 64];
#pragma unroll 1
  for (int gap = 64; gap; gap /= 2) {
    __syncthreads();
    int low = 2 * t - (t & (gap - 1)), a = s[low], b = s[low + gap];
    if ((a > b) == downwards) s[low] = b, s[low + gap] = a; // shared-memory-race
  }
  x[t] = s[t];
}

KERNEL takes_jobs(int *next, int *x, int jobs) { // ptxbuild: block=64
  __shared__ int job;
  for (;;) {
    if (t == 0) job = atomicAdd(next, 1); // shared-memory-race
    __syncthreads();
    int own = job;
    if (own >= jobs) return;
    x[own * 64 + t] += 1;
  }
}

KERNEL all_store_their_own_data(float *x) {
  __shared__ float last;
  last = x[t]; // shared-memory-race
  __syncthreads();
  x[t] = last;
}

// All that follow are right.

KERNEL rows_are_long_enough(int *x, int used) { // ptxbuild: block=128
  __shared__ int rows[128][3];
  for (int i = 0; i < used; i++) rows[t][i] = x[i * 128 + t];
  int sum = 0;
  for (int i = 0; i < used; i++) sum += rows[t][i] * x[i];
  x[t] = sum;
}

KERNEL each_warp_has_a_row(int *x, int used) { // ptxbuild: block=128
  __shared__ int rows[4][64];
  for (int i = t % 32; i < used; i += 32) rows[t / 32][i] = x[i];
  __syncwarp();
  int sum = 0;
  for (int i = 0; i < used; i++) sum += rows[t / 32][i];
  x[t] = sum;
}

KERNEL each_thread_has_two_bins(int *x, int n) { // ptxbuild: block=128
  dynamic[2 * t] = dynamic[2 * t + 1] = 0;
  for (int i = t; i < n; i += 128) dynamic[2 * t + x[i]]++;
  x[t] = dynamic[2 * t] * dynamic[2 * t + 1];
}

KERNEL data_spares_the_edge(const int *goes_on, int *x) { // ptxbuild: block=128
  __shared__ int s[128];
  s[t] = x[t];
  __syncthreads();
  if (goes_on[t] > 0) x[t] = s[t + 1];
}

KERNEL meant_for_sixteen_threads(float *x) {
  __shared__ float s[16][16];
  for (int i = 0; i < 16; i++) s[i][t] = x[16 * i + t];
  __syncthreads();
  for (int i = 1; i < 16; i++) s[i][t] -= s[i - 1][t] * x[i];
  __syncthreads();
  x[t] = s[t][15];
}
