// A grid-stride loop that keeps the 64 blocks which once filled a smaller GPU. The fix sizes the grid by the
// data.
//
// Reported in https://github.com/thepetabyteproject/your/issues/106
#pragma once

#include "tests/yardstick/jobs/timing.cuh"

__global__ void calibrate(float4* samples, unsigned count) {
  for (unsigned i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
    const float4 raw = samples[i];
    samples[i] = {0.5f * raw.x + 2, 0.5f * raw.y + 2, 0.5f * raw.z + 2, 0.5f * raw.w + 2};
  }
}

inline void cuda_small_grid(const Run& run) {
  constexpr int quads = 1 << 26;
  float4* samples = zeros_on_gpu<float4>(quads);
  const int blocks = run.planted ? 64 : quads / block_threads;  // cause
  run.time_steps(50, [&](int) {
    relax<<<quads / block_threads, block_threads>>>(samples, samples);
    calibrate<<<blocks, block_threads>>>(samples, quads);  // cause
  });
}
