// Transposes a square matrix whose size is a multiple of TILE.
#include "tile.h"

__attribute__((reqd_work_group_size(TILE, TILE, 1)))
__kernel void transpose(__global const float *in, __global float *out, uint size) {
  __local float tile[TILE][TILE + 1]; // The spare column keeps a column's words in different banks.
  const size_t x = get_local_id(0), y = get_local_id(1);
  const size_t left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
  tile[y][x] = in[(top + y) * size + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[(left + y) * size + top + x] = tile[x][y];
}
