#include <cuda.h>
#include <doctest/doctest.h>

#include <cmath>

#include "shim/cupti/devices.hpp"

namespace cuprofile {
namespace {

constexpr std::size_t kib = 1024;

cudaOccDeviceProp chip(int major, int minor, int threads, std::size_t shared_kib) {
  cudaOccDeviceProp device;
  device.computeMajor = major;
  device.computeMinor = minor;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = threads;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = 32;
  device.numSms = 100;
  device.sharedMemPerBlock = 48 * kib;
  device.sharedMemPerMultiprocessor = shared_kib * kib;
  device.sharedMemPerBlockOptin = (shared_kib - 1) * kib;
  device.reservedSharedMemPerBlock = kib;
  return device;
}

KernelShape shape_with(unsigned threads, std::uint16_t registers, unsigned shared) {
  return {.block = {threads, 1, 1}, .dynamic_shared = shared, .registers = registers};
}

int permille(const cudaOccDeviceProp& device, const KernelShape& shape, std::optional<int> carveout = {}) {
  return theoretical_occupancy(device, shape, carveout).value_or(0);
}

TEST_CASE("occupancy on Blackwell, whichever toolkit's headers built this") {
  const cudaOccDeviceProp b200 = chip(10, 0, 2048, 228);
  const cudaOccDeviceProp rtx_5090 = chip(12, 0, 1536, 100);
  CHECK(permille(b200, shape_with(256, 32, 0)) == 1000);
  CHECK(permille(b200, shape_with(32, 32, 0)) == 500);              // 32 blocks of one warp, of 64 warps.
  CHECK(permille(rtx_5090, shape_with(32, 32, 0)) == 500);          // 24, of 48.
  CHECK(permille(b200, shape_with(256, 128, 0)) == 250);            // Registers for two blocks.
  CHECK(permille(b200, shape_with(256, 32, 48 * kib)) == 500);      // Shared memory for four.
  CHECK(permille(rtx_5090, shape_with(256, 32, 48 * kib)) == 333);  // For two.
}

TEST_CASE("a chip that nobody knows has no occupancy") {
  CHECK_FALSE(theoretical_occupancy(chip(99, 0, 2048, 228), shape_with(256, 32, 0), {}));
}

int blocks_by_calculator(const cudaOccDeviceProp& device, const KernelShape& shape, int carveout) {
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = device.maxThreadsPerBlock;
  function.numRegs = shape.registers;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = shape.dynamic_shared;
  cudaOccDeviceState state;
  state.carveoutConfig = carveout;
  cudaOccResult result{};
  REQUIRE(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state,
                                                  static_cast<int>(shape.block[0]),
                                                  shape.dynamic_shared) == CUDA_OCC_SUCCESS);
  return result.activeBlocksPerMultiprocessor;
}

TEST_CASE("it is what the calculator of CUDA 13 gives for each later chip" *
          doctest::skip(CUDA_VERSION < 13000)) {
  for (const cudaOccDeviceProp& device :
       {chip(10, 0, 2048, 228), chip(10, 1, 1536, 228), chip(10, 3, 2048, 228), chip(11, 0, 1536, 228),
        chip(12, 0, 1536, 100), chip(12, 1, 1536, 100)}) {
    for (const unsigned threads : {32, 64, 96, 256, 1024}) {
      for (const std::uint16_t registers : {16, 40, 64, 168}) {
        for (const unsigned shared : {0, 3000, 7 * 1024, 20'000, 99 * 1024, 200'000}) {
          for (const int carveout : {-1, 0, 25, 60, 100}) {
            const KernelShape shape = shape_with(threads, registers, shared);
            const double expected = 1000.0 * blocks_by_calculator(device, shape, carveout) * threads /
                                    device.maxThreadsPerMultiprocessor;
            INFO(device.computeMajor, ".", device.computeMinor, ": ", threads, " threads, ", registers,
                 " registers, ", shared, " bytes, carveout ", carveout);
            CHECK(std::abs(permille(device, shape, carveout) - expected) <= 0.5);
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace cuprofile
