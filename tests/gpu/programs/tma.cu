// Copies by the Tensor Memory Accelerator, which came with Hopper.

#include "tests/gpu/programs/driver.cuh"
#include "tests/gpu/programs/probe.cuh"

/// Each block takes in 1,024 bytes from an array or a tensor map, adds 2, and sends them out.
template <bool from_tensor>
__device__ __forceinline__ void through_tile(const void* from, float* to) {
#if __CUDA_ARCH__ >= 900
  __shared__ __align__(128) float tile[probe_threads];
  __shared__ unsigned long long arrived;
  const unsigned tile_at = __cvta_generic_to_shared(tile);
  const unsigned arrived_at = __cvta_generic_to_shared(&arrived);
  const unsigned first = blockIdx.x * probe_threads;

  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;" ::"r"(arrived_at) : "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 1024;" ::"r"(arrived_at) : "memory");
    if (from_tensor) {
      asm volatile(
          "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
          "[%0], [%1, {%2, %3}], [%4];" ::"r"(tile_at),
          "l"(from), "r"(0), "r"(first / 32), "r"(arrived_at)
          : "memory");
    } else {
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
          "[%0], [%1], 1024, [%2];" ::"r"(tile_at),
          "l"(static_cast<const float*>(from) + first), "r"(arrived_at)
          : "memory");
    }
  }
  __syncthreads();

  unsigned ready = 0;
  for (const long start = gpu_nanoseconds(); ready == 0 && gpu_nanoseconds() - start < 3'000'000'000;) {
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p;}"
                 : "=r"(ready)
                 : "r"(arrived_at)
                 : "memory");
  }
  tile[threadIdx.x] += 2 * ready;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();

  if (threadIdx.x == 0) {
    asm volatile(
        "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 1024;"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(to + first),
        "r"(tile_at)
        : "memory");
  }
#endif
}

extern "C" {
__global__ void bulk_copy(const float* from, float* to) { through_tile<false>(from, to); }
__global__ void tensor_copy(const __grid_constant__ CUtensorMap map, float* to) {
  through_tile<true>(&map, to);
}
}

SCENARIO(tma) {
  const ProbeArrays arrays;
  launch_before(arrays);
  bulk_copy<<<64, probe_threads>>>(arrays.from, arrays.to);
  synchronize();
  require(read_back(arrays.to + 64 * probe_threads - 1) == 2);

  CUtensorMap map{};
  const cuuint64_t size[] = {32, 4096};
  const cuuint64_t pitch[] = {32 * sizeof(float)};
  const cuuint32_t box[] = {32, probe_threads / 32};
  const cuuint32_t step[] = {1, 1};
  check(DRIVER(cuTensorMapEncodeTiled)(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, arrays.from, size, pitch,
                                       box, step, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                       CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  tensor_copy<<<128, probe_threads>>>(map, arrays.to);
  synchronize();
  require(read_back(arrays.to + 128 * probe_threads - 1) == 2);
  launch_after(arrays);
}
