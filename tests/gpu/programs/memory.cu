// Allocations of known sizes, and managed memory that is small enough for any GPU.

#include "tests/gpu/programs/driver.cuh"
#include "tests/gpu/programs/scenario.cuh"

namespace {

constexpr std::size_t mib = std::size_t{1} << 20;
constexpr int floats = 4 * mib / sizeof(float);

}  // namespace

extern "C" __global__ void touch_cold(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] += 1; }
extern "C" __global__ void touch_warm(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

// The peak is 64 + 32 + 16 + 8 MiB, and 32 are never freed.
SCENARIO(allocate) {
  char* first = device_array<char>(64 * mib);
  device_array<char>(32 * mib);
  void* pooled = nullptr;
  check(cudaMallocAsync(&pooled, 16 * mib, nullptr));

  const CUmemAllocationProp on_device{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemGenericAllocationHandle handles[2];
  CUdeviceptr range = 0;
  check(DRIVER(cuMemAddressReserve)(&range, 8 * mib, 0, 0, 0));
  for (int i = 0; i < 2; ++i) {
    check(DRIVER(cuMemCreate)(&handles[i], 4 * mib, &on_device, 0));
    check(DRIVER(cuMemMap)(range + 4 * mib * i, 4 * mib, 0, handles[i], 0));
  }
  const CUmemAccessDesc access{on_device.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  check(DRIVER(cuMemSetAccess)(range, 8 * mib, &access, 1));
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, 2 * mib));
  empty<<<1, 1>>>();
  synchronize();

  check(cudaFreeHost(pinned));
  for (int i = 0; i < 2; ++i) {
    check(DRIVER(cuMemUnmap)(range + 4 * mib * i, 4 * mib));
    check(DRIVER(cuMemRelease)(handles[i]));
  }
  check(cudaFreeAsync(pooled, nullptr));
  check(cudaFree(first));
  synchronize();
}

// A reset takes two blocks along, so the peak is 64 MiB.
SCENARIO(allocate_and_reset) {
  device_array<char>(2 * mib);
  device_array<char>(62 * mib);
  empty<<<1, 1>>>();
  check(cudaDeviceReset());
  check(cudaFree(device_array<char>(48 * mib)));
  empty<<<1, 1>>>();
  synchronize();
}

// 4 MiB go to the GPU by faults, come back by the host's, and go again by a prefetch.
SCENARIO(managed) {
  float* values = nullptr;
  check(cudaMallocManaged(&values, 4 * mib));
  for (int i = 0; i < floats; ++i) values[i] = 1;
  touch_cold<<<floats / 256, 256>>>(values);
  touch_warm<<<floats / 256, 256>>>(values);
  synchronize();
  for (int i = 0; i < floats; ++i) require(values[i]++ == 3);
  check(driver_function<CUresult(void*, std::size_t, CUdevice, CUstream)>("cuMemPrefetchAsync")(
      values, 4 * mib, 0, nullptr));
  touch_warm<<<floats / 256, 256>>>(values);
  synchronize();
  check(cudaFree(values));
}
