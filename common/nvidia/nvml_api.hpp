#pragma once

#include <array>

// The part of nvml.h that is used. That header is a package of its own, which a toolkit often lacks, and NVML
// never changes a function once it has a name. Each returns an `nvmlReturn_t`.
namespace cuprofile::nvml {

struct Device;
struct Sample;

inline constexpr int not_supported = 3;
inline constexpr int no_permission = 4;
inline constexpr int insufficient_size = 7;
inline constexpr int function_not_found = 13;

enum ClockType : int { sm_clock = 1, memory_clock = 2 };  // NOLINT(performance-enum-size): NVML's size.

struct GpmMetric {
  unsigned id;
  int result;
  double value;
  std::array<char*, 3> names;
};

struct GpmMetrics {
  unsigned version = 1;
  unsigned count = 0;
  Sample* first = nullptr;
  Sample* second = nullptr;
  std::array<GpmMetric, 512> metrics{};  ///< More than any release declares.
};

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int nvmlInit_v2();
int nvmlDeviceGetHandleByUUID(const char* uuid, Device** device);
int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(Device* instance, Device** board);
int nvmlDeviceGetGpuInstanceId(Device* instance, unsigned* id);
int nvmlDeviceGetPowerUsage(Device* device, unsigned* milliwatts);
int nvmlDeviceGetEnforcedPowerLimit(Device* device, unsigned* milliwatts);
int nvmlDeviceGetPowerManagementDefaultLimit(Device* device, unsigned* milliwatts);
int nvmlDeviceGetTotalEnergyConsumption(Device* device, unsigned long long* millijoules);
int nvmlDeviceGetClockInfo(Device* device, ClockType type, unsigned* mhz);
int nvmlDeviceGetCurrentClocksThrottleReasons(Device* device, unsigned long long* reasons);
int nvmlDeviceGetComputeRunningProcesses_v3(Device* device, unsigned* count, void* processes);
int nvmlGpmSampleAlloc(Sample** sample);
int nvmlGpmSampleGet(Device* device, Sample* sample);
int nvmlGpmMigSampleGet(Device* board, unsigned instance_id, Sample* sample);
int nvmlGpmMetricsGet(GpmMetrics* metrics);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace cuprofile::nvml
