// Device functions that kernels of other files share.

#include "tests/gpu/linked/linked.cuh"

__device__ __noinline__ float near_load(const float* from) { return from[place()]; }
__device__ __noinline__ float far_load(const float* from) { return from[32 * place()]; }
__device__ __noinline__ void plain_store(float* to, float value) { to[place()] = value; }
