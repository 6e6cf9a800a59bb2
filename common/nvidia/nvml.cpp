#include "common/nvidia/nvml.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/nvidia/error.hpp"
#include "common/support/text.hpp"

namespace cuprofile {
namespace {

struct Result {
  const char* function;
  int code;

  bool succeeded() const { return code == 0; }

  void check() const {
    if (succeeded()) return;
    const char* cause = code == nvml::not_supported        ? ": not supported on this GPU"
                        : code == nvml::no_permission      ? ": this user has no permission"
                        : code == nvml::function_not_found ? ": the driver is too old"
                                                           : "";
    throw GpuError(concat(function, " failed with NVML error ", code, cause));
  }
};

template <class Signature, class... Arguments>
Result call(void* library, const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<Signature*>(dlsym(library, name));
  return {name, function != nullptr ? function(arguments...) : nvml::function_not_found};
}

#define CUPROFILE_NVML(name, ...) call<decltype(nvml::name)>(library_, #name __VA_OPT__(, ) __VA_ARGS__)

struct GpmFigure {
  unsigned id;  ///< An `nvmlGpmMetricId_t`. Traffic is in MiB a second.
  Figure figure;
};

constexpr auto gpm_figures = std::to_array<GpmFigure>({{2, Figure::active},
                                                       {3, Figure::warps},
                                                       {5, Figure::tensor},
                                                       {10, Figure::dram},
                                                       {11, Figure::fp64},
                                                       {20, Figure::pcie_write},
                                                       {21, Figure::pcie_read},
                                                       {60, Figure::nvlink_read},
                                                       {61, Figure::nvlink_write}});

}  // namespace

NvmlGpu::NvmlGpu(const std::string& uuid) : library_(dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL)) {
  if (library_ == nullptr) throw GpuError("libnvidia-ml.so.1, which comes with the driver, was not found");
  CUPROFILE_NVML(nvmlInit_v2).check();
  const Result whole = CUPROFILE_NVML(nvmlDeviceGetHandleByUUID, uuid.c_str(), &device_);
  board_ = device_;
  if (whole.succeeded()) return;
  // CUDA gives a UUID as bytes, and NVML spells that of an instance with another prefix.
  const std::string instance = concat("MIG", uuid.substr(std::min(uuid.find('-'), uuid.size())));
  if (!CUPROFILE_NVML(nvmlDeviceGetHandleByUUID, instance.c_str(), &device_).succeeded()) whole.check();
  CUPROFILE_NVML(nvmlDeviceGetDeviceHandleFromMigDeviceHandle, device_, &board_).check();
}

int NvmlGpu::take_gpm_sample(nvml::Sample* sample) const {
  if (board_ == device_) return CUPROFILE_NVML(nvmlGpmSampleGet, device_, sample).code;
  unsigned id = 0;
  const Result found = CUPROFILE_NVML(nvmlDeviceGetGpuInstanceId, device_, &id);
  return found.succeeded() ? CUPROFILE_NVML(nvmlGpmMigSampleGet, board_, id, sample).code : found.code;
}

GpuState NvmlGpu::state() const {
  GpuState state;
  unsigned small = 0;
  unsigned long long large = 0;
  if (CUPROFILE_NVML(nvmlDeviceGetTotalEnergyConsumption, board_, &large).succeeded())
    state.energy_mj = large;
  if (CUPROFILE_NVML(nvmlDeviceGetPowerUsage, board_, &small).succeeded()) state.power_mw = small;
  if (CUPROFILE_NVML(nvmlDeviceGetClockInfo, board_, nvml::sm_clock, &small).succeeded())
    state.sm_mhz = small;
  if (CUPROFILE_NVML(nvmlDeviceGetClockInfo, board_, nvml::memory_clock, &small).succeeded())
    state.memory_mhz = small;
  if (CUPROFILE_NVML(nvmlDeviceGetCurrentClocksThrottleReasons, board_, &large).succeeded())
    state.throttle = large;
  // They matter only then, and each question takes the driver's lock.
  if ((state.throttle.value_or(0) & throttle::power_cap) != 0) {
    if (CUPROFILE_NVML(nvmlDeviceGetEnforcedPowerLimit, board_, &small).succeeded())
      state.power_limit_mw = small;
    if (CUPROFILE_NVML(nvmlDeviceGetPowerManagementDefaultLimit, board_, &small).succeeded())
      state.default_power_limit_mw = small;
  }
  // Asked for none of them, it says how many there are.
  unsigned count = 0;
  const Result listed = CUPROFILE_NVML(nvmlDeviceGetComputeRunningProcesses_v3, device_, &count, nullptr);
  if (listed.succeeded() || listed.code == nvml::insufficient_size) state.processes = count;
  return state;
}

void NvmlGpu::start_gpm() {
  for (nvml::Sample*& sample : samples_) CUPROFILE_NVML(nvmlGpmSampleAlloc, &sample).check();
  Result{"nvmlGpmSampleGet", take_gpm_sample(samples_[0])}.check();
  has_earlier_sample_ = true;
}

Figures NvmlGpu::read_gpm(double seconds) {
  nvml::GpmMetrics asked{.count = gpm_figures.size(), .first = samples_[0], .second = samples_[1]};
  for (std::size_t i = 0; i < gpm_figures.size(); ++i) asked.metrics[i].id = gpm_figures[i].id;
  const bool sampled = take_gpm_sample(samples_[1]) == 0;
  std::swap(samples_[0], samples_[1]);
  const bool has_both = std::exchange(has_earlier_sample_, sampled) && sampled;
  Figures figures;
  if (!has_both || !CUPROFILE_NVML(nvmlGpmMetricsGet, &asked).succeeded()) return figures;
  for (std::size_t i = 0; i < gpm_figures.size(); ++i) {
    const nvml::GpmMetric& metric = asked.metrics[i];
    const std::size_t figure = index_of(gpm_figures[i].figure);
    if (metric.result != 0 || !std::isfinite(metric.value) || metric.value < 0) continue;
    figures[figure] = is_percent(figure) ? metric.value : metric.value * (1 << 20) * seconds;
  }
  return figures;
}

#undef CUPROFILE_NVML

}  // namespace cuprofile
