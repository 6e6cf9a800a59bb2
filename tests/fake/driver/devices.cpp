// Starting the driver, and what it says of its devices: H100s.
#include <dlfcn.h>
#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "tests/fake/driver/call.hpp"
#include "tests/fake/faults.hpp"

using namespace fake;

namespace {

int device_count() { return static_cast<int>(setting("FAKE_DEVICES", 1)); }

/// Like the real driver, it says nothing of a library that does not load.
void inject() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  void* library = path != nullptr && *path != '\0' ? dlopen(path, RTLD_NOW) : nullptr;
  if (library == nullptr) return;
  if (auto* initialize = reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))) initialize();
}

long attribute_of(CUdevice_attribute attribute) {
  const std::pair<CUdevice_attribute, long> values[] = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, setting("FAKE_COMPUTE_CAPABILITY", 90) / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, setting("FAKE_COMPUTE_CAPABILITY", 90) % 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, setting("FAKE_COMPUTE_MODE", 0)},
      {CU_DEVICE_ATTRIBUTE_MPS_ENABLED, setting("FAKE_MPS", 0)},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 49152},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 233472},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 232448},
      {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 1024},
  };
  for (const auto& [known, value] : values) {
    if (known == attribute) return value;
  }
  return 0;
}

template <class Answer>
CUresult ask_device(Call call, CUdevice device, Answer answer) {
  return make_call(call, [&](const Call&) {
    if (device < 0 || device >= device_count()) return CUDA_ERROR_INVALID_DEVICE;
    answer();
    return CUDA_SUCCESS;
  });
}

}  // namespace

CUresult cuInit(unsigned /*flags*/) {
  if (process().forked) return CUDA_ERROR_NOT_INITIALIZED;
  if (process().initialized) return CUDA_SUCCESS;
  if (setting("FAKE_STUB", 0) != 0) return CUDA_ERROR_STUB_LIBRARY;
  static std::once_flag once;
  std::call_once(once, [] {
    process().injecting = true;
    inject();
    process().injecting = false;
    pthread_atfork(nullptr, nullptr, [] { process().forked = true; });
  });
  if (const int error = injected_error("cuInit", CUDA_ERROR_UNKNOWN)) return static_cast<CUresult>(error);
  if (device_count() == 0) return CUDA_ERROR_NO_DEVICE;
  process().initialized = true;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  if (setting("FAKE_STUB", 0) != 0) return CUDA_ERROR_STUB_LIBRARY;
  const int error = injected_error("cuDriverGetVersion", CUDA_ERROR_UNKNOWN);
  if (error == 0) *version = static_cast<int>(setting("FAKE_DRIVER_VERSION", 13000));
  return static_cast<CUresult>(error);
}

CUresult cuGetErrorName(CUresult error, const char** name) {
#define NAME(code) \
  case code:       \
    *name = #code; \
    return CUDA_SUCCESS
  switch (error) {
    NAME(CUDA_ERROR_NO_DEVICE);
    NAME(CUDA_ERROR_OUT_OF_MEMORY);
    NAME(CUDA_ERROR_STUB_LIBRARY);
    NAME(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
    NAME(CUDA_ERROR_UNKNOWN);
    default:
      *name = nullptr;
      return CUDA_ERROR_INVALID_VALUE;
  }
#undef NAME
}

CUresult cuDeviceGetCount(int* count) {
  return ask_device(FAKE_CALL(cuDeviceGetCount), 0, [&] { *count = device_count(); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return ask_device(FAKE_CALL(cuDeviceGet), ordinal, [&] { *device = ordinal; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return ask_device(FAKE_CALL(cuDeviceGetName), device, [&] { std::snprintf(name, size, "Fake H100"); });
}

CUresult cuDeviceGetPCIBusId(char* id, int size, CUdevice device) {
  return ask_device(FAKE_CALL(cuDeviceGetPCIBusId), device,
                    [&] { std::snprintf(id, size, "0000:%02x:00.0", device + 1); });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return ask_device(FAKE_CALL(cuDeviceGetUuid_v2), device, [&] {
    for (int i = 0; i < 16; ++i) uuid->bytes[i] = static_cast<char>(0xf0 - 16 * device + i);
    // Tests that run side by side must not claim each other's GPUs.
    if (const char* machine = std::getenv("FAKE_MACHINE")) {
      const std::size_t hash = std::hash<std::string_view>()(machine);
      std::memcpy(&uuid->bytes[8], &hash, sizeof hash);
    }
  });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice device) {
  return ask_device(FAKE_CALL(cuDeviceTotalMem_v2), device, [&] { *bytes = std::size_t{80} << 30; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return ask_device(FAKE_CALL(cuDeviceGetAttribute), device,
                    [&] { *value = static_cast<int>(attribute_of(attribute)); });
}
