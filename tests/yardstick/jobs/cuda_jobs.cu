// The CUDA C++ jobs, in one translation unit: nvcc takes seconds for each.
#include "tests/yardstick/jobs/cuda_allocations.cuh"
#include "tests/yardstick/jobs/cuda_atomics.cuh"
#include "tests/yardstick/jobs/cuda_managed.cuh"
#include "tests/yardstick/jobs/cuda_narrow_blocks.cuh"
#include "tests/yardstick/jobs/cuda_pageable.cuh"
#include "tests/yardstick/jobs/cuda_small_grid.cuh"
#include "tests/yardstick/jobs/cuda_strided.cuh"

int main(int argc, char** argv) {
  return run_named_job(argc, argv,
                       {{"cuda_allocations", cuda_allocations},
                        {"cuda_atomics", cuda_atomics},
                        {"cuda_managed", cuda_managed},
                        {"cuda_narrow_blocks", cuda_narrow_blocks},
                        {"cuda_pageable", cuda_pageable},
                        {"cuda_small_grid", cuda_small_grid},
                        {"cuda_strided", cuda_strided}});
}
