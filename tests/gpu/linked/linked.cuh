#pragma once

// One program of many kernels in several files, compiled separately. source_lines_test.cpp works out its
// counts, and finds each line that touches global memory by its text.

#include "tests/gpu/programs/probe.cuh"

__device__ __forceinline__ unsigned place() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ __forceinline__ float inlined_load(const float* from) {
  return from[4 * place()];  // Inlined into kernels of two files.
}

__device__ float near_load(const float* from);
__device__ float far_load(const float* from);
__device__ void plain_store(float* to, float value);

// Each launches the kernels of one file.
void launch_templates(const ProbeArrays& arrays);
void launch_inlined(const ProbeArrays& arrays);
void launch_callers(const ProbeArrays& arrays);
