// An escape-time image in blocks of four threads, which leave most of each warp empty. The fix takes blocks
// of 256.
//
// Reported in https://github.com/KlausT/ccminer/issues/67
#pragma once

#include "tests/yardstick/jobs/timing.cuh"

__global__ void shade(float4* pixels) {
  float4 now = pixels[thread_index()];
#pragma unroll 16
  for (int round = 0; round < 512; ++round)
    now = {now.x * now.x - 0.7f, now.y * now.y - 0.7f, now.z * now.z - 0.7f, now.w * now.w - 0.7f};
  pixels[thread_index()] = now;
}

inline void cuda_narrow_blocks(const Run& run) {
  constexpr int quads = 1 << 23;
  float4* pixels = zeros_on_gpu<float4>(quads);
  const int threads = run.planted ? 4 : block_threads;  // cause
  run.time_steps(50, [&](int) {
    iterate<<<quads / block_threads, block_threads>>>(pixels, 512);
    shade<<<quads / threads, threads>>>(pixels);  // cause
  });
}
