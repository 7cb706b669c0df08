// The Euclidean norm of each row, with one wavefront for a row.
// ptxbuild: arch=gfx90a,gfx1100
#include <hip/hip_runtime.h>

template <typename T> __device__ T wavefront_sum(T value) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    value += __shfl_down(value, distance);
  return value;
}

__global__ void row_norms(const float *rows, float *norms, unsigned columns) {
  const float *row = rows + size_t(blockIdx.x) * columns;
  float squares = 0;
  for (unsigned column = threadIdx.x; column < columns; column += warpSize)
    squares += row[column] * row[column];
  squares = wavefront_sum(squares);
  if (threadIdx.x == 0)
    norms[blockIdx.x] = sqrtf(squares);
}
