"""Our arithmetic against NVIDIA's own header, compiled from the installed toolkit."""

import itertools
import subprocess
from pathlib import Path

import pytest

from ptxbuild.core.targets.occupancy import MULTIPROCESSORS, Demand, best_occupancy, next_step

ORACLE = r"""
#include <cstdio>
#include <cuda_occupancy.h>

int main() {
  cudaOccDeviceProp gpu;
  cudaOccFuncAttributes kernel;
  cudaOccDeviceState state;
  int block;
  while (scanf("%d %d %d %zu %zu %d %zu %d %d", &gpu.computeMajor, &gpu.computeMinor,
               &gpu.maxThreadsPerMultiprocessor, &gpu.sharedMemPerMultiprocessor,
               &gpu.reservedSharedMemPerBlock, &kernel.numRegs, &kernel.sharedSizeBytes,
               &kernel.numBlockBarriers, &block) == 9) {
    gpu.maxThreadsPerBlock = kernel.maxThreadsPerBlock = 1024;
    gpu.regsPerBlock = gpu.regsPerMultiprocessor = 65536;
    gpu.warpSize = 32;
    gpu.numSms = 1;
    gpu.sharedMemPerBlock = 48 << 10;
    gpu.sharedMemPerBlockOptin = gpu.sharedMemPerMultiprocessor - gpu.reservedSharedMemPerBlock;
    kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    int grid;
    cudaOccResult result;
    if (!block && cudaOccMaxPotentialOccupancyBlockSize(&grid, &block, &gpu, &kernel, &state, size_t{0}))
      return 1;
    result.activeBlocksPerMultiprocessor = 0;
    if (block && cudaOccMaxActiveBlocksPerMultiprocessor(&result, &gpu, &kernel, &state, block, 0))
      return 2;
    printf("%d\n", result.activeBlocksPerMultiprocessor * ((block + 31) / 32));
  }
}
"""
REGISTERS = (0, 8, 24, 32, 33, 40, 41, 64, 65, 72, 96, 128, 129, 168, 255)
SHARED = (0, 1, 2047, 4096, 7169, 20000, 32768, 49152, 65537, 101376, 166912, 232448)
BARRIERS = (0, 1, 3, 16)
BLOCK_SIZES = (0, 1, 32, 33, 64, 96, 128, 160, 256, 384, 640, 768, 1024, 1025)  # 0 is the best one.


@pytest.fixture(scope="module")
def oracle(nvcc, program, tmp_path_factory):
    path = tmp_path_factory.mktemp("oracle") / "oracle"
    headers = Path(nvcc).parents[1] / "include"
    if not (headers / "cuda_occupancy.h").exists():
        pytest.skip("needs the headers of the `cuda` extra")
    command = [program("g++"), "-xc++", "-", "-I", headers, "-o", path]
    subprocess.run(command, input=ORACLE, text=True, check=True)
    return path


@pytest.mark.parametrize("generation", MULTIPROCESSORS)
def test_it_agrees_with_nvidias_calculator(oracle, generation):
    unit = MULTIPROCESSORS[generation]
    gpu = (*divmod(generation, 10), unit.warps * 32, unit.shared_kib << 10, unit.shared_reserved)
    grid = list(itertools.product(REGISTERS, SHARED, BARRIERS, BLOCK_SIZES))
    questions = "\n".join(" ".join(map(str, gpu + point)) for point in grid)
    answers = subprocess.check_output([oracle], input=questions, text=True).split()
    for (*demand, block_size), warps in zip(grid, answers, strict=True):
        found = best_occupancy(f"sm_{generation}", Demand(*demand), block_size)
        assert found.warps == int(warps), (demand, block_size)


@pytest.mark.parametrize("generation", MULTIPROCESSORS)
def test_a_block_size_of_our_choosing_is_never_the_cause(generation):
    fields = {"registers": "registers", "shared memory": "shared_bytes", "barriers": "barriers"}
    for demand in itertools.starmap(Demand, itertools.product(REGISTERS, SHARED, BARRIERS)):
        found = best_occupancy(f"sm_{generation}", demand, None)
        assert bool(found.limited_by) == (found.fraction < 1)
        if found.limited_by:
            field = fields[found.limited_by]
            alone = Demand(**{field: getattr(demand, field)})
            assert best_occupancy(f"sm_{generation}", alone, None).fraction < 1, demand


def test_the_next_step_is_the_least_saving():
    demand = Demand(registers=72)
    step = next_step("sm_80", demand, best_occupancy("sm_80", demand, 256))
    assert str(step) == "8 fewer registers would give 50%"
    both = Demand(registers=72, shared_bytes=48 << 10)
    assert next_step("sm_80", both, best_occupancy("sm_80", both, 256)) is None
