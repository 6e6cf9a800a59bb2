#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "common/format/gpu_figures.hpp"
#include "common/nvidia/nvml_api.hpp"

namespace cuprofile {

/// What NVML says of a GPU at one moment. Whatever it refuses is absent.
struct GpuState {
  std::optional<std::uint64_t> power_mw;
  std::optional<std::uint64_t> energy_mj;  ///< Since the driver was loaded.
  std::optional<std::uint64_t> sm_mhz;
  std::optional<std::uint64_t> memory_mhz;
  std::optional<std::uint64_t> throttle;
  std::optional<std::uint64_t> processes;
  std::optional<std::uint64_t> power_limit_mw;
  std::optional<std::uint64_t> default_power_limit_mw;
};

/// One GPU, as the driver's management library sees it. The library stays loaded. Of an instance of MIG,
/// the power and the clocks are those of the whole board.
class NvmlGpu {
 public:
  /// Throws `GpuError`.
  explicit NvmlGpu(const std::string& uuid);

  GpuState state() const;

  /// NVML's own sampler, GPM, which came with Hopper. Throws `GpuError`.
  void start_gpm();

  /// Over the `seconds` since the last call, or since the start.
  Figures read_gpm(double seconds);

 private:
  int take_gpm_sample(nvml::Sample* sample) const;

  void* library_;
  nvml::Device* device_ = nullptr;
  nvml::Device* board_ = nullptr;           ///< The same, except under MIG.
  std::array<nvml::Sample*, 2> samples_{};  ///< The earlier one first.
  bool has_earlier_sample_ = false;
};

}  // namespace cuprofile
