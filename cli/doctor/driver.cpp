#include "cli/doctor/driver.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

namespace cuprofile::cli::doctor {
namespace {

constexpr const char* kernel_ptx =
#include "strided_load.ptx.inc"
    ;

DriverFault fault_of(CUresult error) {
  switch (error) {
    case CUDA_ERROR_STUB_LIBRARY:
      return DriverFault::stub;
    case CUDA_ERROR_NO_DEVICE:
      return DriverFault::no_device;
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
      return DriverFault::version_mismatch;
    case CUDA_ERROR_SYSTEM_NOT_READY:
      return DriverFault::fabric_not_ready;
    case CUDA_ERROR_MPS_CONNECTION_FAILED:
    case CUDA_ERROR_MPS_RPC_FAILURE:
    case CUDA_ERROR_MPS_SERVER_NOT_READY:
    case CUDA_ERROR_MPS_MAX_CLIENTS_REACHED:
    case CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED:
      return DriverFault::mps;
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
      return DriverFault::device_taken;
    case CUDA_ERROR_OUT_OF_MEMORY:
      return DriverFault::out_of_memory;
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
      return DriverFault::no_jit;
    default:
      return DriverFault::other;
  }
}

/// Thrown once a failure stands in the `DriverCall`.
struct CallFailed {};

/// libcuda, as a program's runtime would find it. Every call is noted before it is made.
class Library {
 public:
  explicit Library(DriverCall& call) : call_(call) {
    call_.name = "dlopen";
    handle_ = dlopen("libcuda.so.1", RTLD_NOW);
    if (handle_ == nullptr) fail(DriverFault::not_installed, dlerror());
  }

  std::string path() const {
    link_map* map = nullptr;
    return dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "libcuda.so.1";
  }

  template <class Function, class... Arguments>
  CUresult attempt(const char* name, Arguments... arguments) {
    call_.name = name;
    const auto function = reinterpret_cast<Function>(dlsym(handle_, name));
    return function != nullptr ? function(arguments...) : CUDA_ERROR_NOT_FOUND;
  }

  void require(CUresult result) {
    if (result == CUDA_SUCCESS) return;
    const char* name = nullptr;
    const auto get_name = reinterpret_cast<decltype(&cuGetErrorName)>(dlsym(handle_, "cuGetErrorName"));
    if (get_name == nullptr || get_name(result, &name) != CUDA_SUCCESS || name == nullptr) name = "error";
    fail(fault_of(result), fmt::format("{} ({})", name, static_cast<int>(result)));
  }

 private:
  [[noreturn]] void fail(DriverFault fault, std::string_view error) {
    call_.fault = fault;
    call_.error = error;
    throw CallFailed();
  }

  DriverCall& call_;
  void* handle_ = nullptr;
};

// cuda.h renames functions to their current version by macros, which the second step lets expand.
#define NAME_OF(function) #function
#define ATTEMPT(cuda, function, ...) (cuda).attempt<decltype(&function)>(NAME_OF(function), __VA_ARGS__)
#define CALL(cuda, function, ...) (cuda).require(ATTEMPT(cuda, function, __VA_ARGS__))

std::string uuid_text(const CUuuid& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

// A property that this driver does not tell stays empty: none is needed to profile.
void describe_device(Library& cuda, int index, Device& device) {
  CUdevice handle = 0;
  CALL(cuda, cuDeviceGet, &handle, index);
  std::array<char, 256> text{};
  const int room = text.size() - 1;
  if (ATTEMPT(cuda, cuDeviceGetName, text.data(), room, handle) == CUDA_SUCCESS) device.name = text.data();
  if (ATTEMPT(cuda, cuDeviceGetPCIBusId, text.data(), room, handle) == CUDA_SUCCESS) {
    device.pci_bus_id = text.data();
  }
  if (CUuuid uuid{}; ATTEMPT(cuda, cuDeviceGetUuid, &uuid, handle) == CUDA_SUCCESS)
    device.uuid = uuid_text(uuid);
  if (std::size_t bytes = 0; ATTEMPT(cuda, cuDeviceTotalMem, &bytes, handle) == CUDA_SUCCESS) {
    device.memory_bytes = bytes;
  }
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    return ATTEMPT(cuda, cuDeviceGetAttribute, &value, which, handle) == CUDA_SUCCESS ? value : 0;
  };
  device.major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  device.minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  device.multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  device.exclusive = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_EXCLUSIVE_PROCESS;
  device.mps = attribute(CU_DEVICE_ATTRIBUTE_MPS_ENABLED) != 0;
}

}  // namespace

void examine_driver(Driver& driver) try {
  Library cuda(driver.call);
  driver.library = cuda.path();
  if (int version = 0; ATTEMPT(cuda, cuDriverGetVersion, &version) == CUDA_SUCCESS) driver.version = version;
  CALL(cuda, cuInit, 0U);
  int count = 0;
  CALL(cuda, cuDeviceGetCount, &count);
  if (count == 0) cuda.require(CUDA_ERROR_NO_DEVICE);
  for (int index = 0; index < count && index < static_cast<int>(driver.devices.size()); ++index) {
    describe_device(cuda, index, driver.devices.at(index));
    driver.device_count = index + 1;
  }
  driver.call.name = "exit";
} catch (const CallFailed&) {
  return;
}

void run_built_in_kernel(int device, DriverCall& call) try {
  Library cuda(call);
  CUdevice handle = 0;
  CUcontext context = nullptr;
  CALL(cuda, cuInit, 0U);
  CALL(cuda, cuDeviceGet, &handle, device);
  CALL(cuda, cuDevicePrimaryCtxRetain, &context, handle);
  CALL(cuda, cuCtxSetCurrent, context);

  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CALL(cuda, cuModuleLoadData, &module, kernel_ptx);
  CALL(cuda, cuModuleGetFunction, &kernel, module, BuiltInKernel::name);

  // Only the addresses matter to the counter, so the arrays need no values.
  constexpr std::size_t bytes = sizeof(float) * BuiltInKernel::blocks * BuiltInKernel::threads;
  CUdeviceptr a = 0;
  CUdeviceptr b = 0;
  CALL(cuda, cuMemAlloc, &a, 32 * bytes);
  CALL(cuda, cuMemAlloc, &b, bytes);
  std::array<void*, 2> arguments{&a, &b};
  CALL(cuda, cuLaunchKernel, kernel, BuiltInKernel::blocks, 1U, 1U, BuiltInKernel::threads, 1U, 1U, 0U,
       nullptr, arguments.data(), nullptr);
  CALL(cuda, cuStreamSynchronize, nullptr);
  call.name = "exit";
} catch (const CallFailed&) {
  return;
}

}  // namespace cuprofile::cli::doctor
