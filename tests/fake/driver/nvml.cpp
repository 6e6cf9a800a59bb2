// A libnvidia-ml.so.1 for a GPU that draws 300 W at its power cap, which by default would be 700 W.
#include <string_view>

#include "common/nvidia/nvml_api.hpp"
#include "tests/fake/driver/gpu.hpp"
#include "tests/fake/faults.hpp"

#define FAKE_NVML() \
  if (const int injected = fake::injected_error(__func__, 999)) return injected

namespace cuprofile::nvml {

int nvmlInit_v2() { return fake::injected_error(__func__, 999); }

/// With FAKE_MIG, the GPU is this instance of a board. A board's handle is null.
struct Device {
} fake_instance;

int nvmlDeviceGetHandleByUUID(const char* uuid, Device** device) {
  FAKE_NVML();
  constexpr int not_found = 6;
  const bool is_instance = fake::setting("FAKE_MIG", 0) != 0;
  if (!std::string_view(uuid).starts_with(is_instance ? "MIG-" : "GPU-")) return not_found;
  *device = is_instance ? &fake_instance : nullptr;
  return 0;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(Device* /*instance*/, Device** board) {
  *board = nullptr;
  return 0;
}

int nvmlDeviceGetGpuInstanceId(Device* /*instance*/, unsigned* id) {
  *id = 1;
  return 0;
}

int nvmlGpmMigSampleGet(Device* board, unsigned instance_id, Sample* /*sample*/) {
  return board == nullptr && instance_id == 1 ? 0 : not_supported;
}

int nvmlDeviceGetPowerUsage(Device* device, unsigned* milliwatts) {
  FAKE_NVML();
  if (device == &fake_instance) return not_supported;
  *milliwatts = 300'000;
  return 0;
}

int nvmlDeviceGetEnforcedPowerLimit(Device* /*device*/, unsigned* milliwatts) {
  FAKE_NVML();
  *milliwatts = 300'000;
  return 0;
}

int nvmlDeviceGetPowerManagementDefaultLimit(Device* /*device*/, unsigned* milliwatts) {
  FAKE_NVML();
  *milliwatts = 700'000;
  return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(Device* /*device*/, unsigned long long* millijoules) {
  FAKE_NVML();
  *millijoules = fake::now_ns() / 10'000 * 3;
  return 0;
}

int nvmlDeviceGetClockInfo(Device* /*device*/, ClockType type, unsigned* mhz) {
  FAKE_NVML();
  *mhz = type == sm_clock ? 1980 : 2619;
  return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(Device* /*device*/, unsigned long long* reasons) {
  FAKE_NVML();
  *reasons = 4;
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(Device* /*device*/, unsigned* count, void* /*processes*/) {
  FAKE_NVML();
  *count = 1;
  return insufficient_size;
}

int nvmlGpmSampleAlloc(Sample** /*sample*/) { return fake::injected_error(__func__, 999); }

int nvmlGpmSampleGet(Device* /*device*/, Sample* /*sample*/) {
  FAKE_NVML();
  return fake::setting("FAKE_COMPUTE_CAPABILITY", 90) < 90 || fake::setting("FAKE_MIG", 0) != 0
             ? not_supported
             : 0;
}

/// Each metric's value is its id.
int nvmlGpmMetricsGet(GpmMetrics* metrics) {
  FAKE_NVML();
  for (unsigned i = 0; i < metrics->count; ++i) metrics->metrics[i].value = metrics->metrics[i].id;
  return 0;
}

}  // namespace cuprofile::nvml
