// One kernel that gives each of nvprof's metrics a value, and moves far more data than the caches hold.

#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>

#include "tests/gpu/programs/scenario.cuh"

extern "C" __global__ void mixed(const float4* in, float4* out, int pick) {
  const int place = blockIdx.x * blockDim.x + threadIdx.x;
  float4 v = in[place];
  v.x = __fadd_rn(v.x, in[place ^ 32].y);

  __shared__ volatile float cells[4 * 256];
  cells[4 * threadIdx.x] = v.x;
  __syncthreads();
  v.y += cells[2 * threadIdx.x];

  // Few blocks take part, so that this traffic stays in the caches.
  if (blockIdx.x % 64 == 0) {
    float own[16];
#pragma unroll 1
    for (int k = 0; k < 16 + pick; ++k) own[k] = v.z + k;
    v.z = own[(place + pick) & 15];
  }
  if (threadIdx.x & 1) {
#pragma unroll 1
    for (int k = 0; k <= pick; ++k) v.w = __fmaf_rn(__fmul_rn(v.w, v.x), v.y, v.z);
  }
  const double d = v.w;
  const half h = v.z;
  v.w = __fma_rn(__dmul_rn(__dadd_rn(d, 1), d), d, d);
  v.z = __hfma(__hmul_rn(__hadd_rn(h, v.x), h), h, h);
  v.y = __shfl_xor_sync(~0U, v.y, 1);
  out[place] = v;
}

SCENARIO(mixed) {
  constexpr int size = 1 << 25;
  float4* in = device_array<float4>(size);
  float4* out = device_array<float4>(size);
  for (long i = 0; i < number; ++i) mixed<<<size / 256, 256>>>(in, out, 0);
  synchronize();
}

// Each thread takes half a sector.
extern "C" __global__ void async_copy(const float4* in, float4* out) {
  __shared__ float4 cells[256];
  __pipeline_memcpy_async(cells + threadIdx.x, in + 2 * threadIdx.x, sizeof(float4));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[threadIdx.x] = cells[threadIdx.x];
}

SCENARIO(async_copy) {
  async_copy<<<1, 256>>>(device_array<float4>(512), device_array<float4>(256));
  synchronize();
}
