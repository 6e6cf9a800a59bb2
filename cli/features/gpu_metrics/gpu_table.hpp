#pragma once

#include <functional>

#include "cli/reader/damage.hpp"
#include "cli/reader/log_file.hpp"
#include "common/format/gpu_figures.hpp"

namespace cuprofile::cli {

/// A line of the table that `gpumetrics` writes. Its texts last until the next line is read.
struct GpuLine {
  std::string_view gpu;
  std::string_view source;
  GpuSample sample;
  std::uint64_t multiprocessors = 0;

  // NVML's.
  std::optional<double> power_mw;
  std::optional<double> energy_mj;
  std::optional<double> sm_mhz;
  std::uint64_t throttle = 0;
  std::uint64_t processes = 0;
  std::uint64_t power_limit_mw = 0;  ///< These two are 0 where they are not known.
  std::uint64_t default_power_limit_mw = 0;

  /// By the energy counter. `power_mw` is a mean that lags.
  std::optional<double> metered_watts() const {
    return energy_mj ? std::optional(*energy_mj * 1e6 / static_cast<double>(sample.duration_ns()))
                     : std::nullopt;
  }
};

void read_gpu_table(const LogFile& log, Warnings& warnings, const std::function<void(const GpuLine&)>& take);

}  // namespace cuprofile::cli
