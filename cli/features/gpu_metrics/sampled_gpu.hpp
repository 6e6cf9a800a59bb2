#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/output/figure.hpp"
#include "common/format/gpu_figures.hpp"

namespace cuprofile::cli {

/// Something that is drawn over time.
struct CurveKind {
  std::string_view name;
  std::string_view unit;
};

/// A curve's mean in each of equal parts of the time in which the GPU was sampled. A gap has none.
struct Curve {
  CurveKind kind;
  std::vector<std::optional<float>> values;
};

/// A stretch of Unix time.
struct Stretch {
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;

  bool overlaps(std::uint64_t start, std::uint64_t end) const { return start < end_ns && start_ns < end; }
  void cover(std::uint64_t start, std::uint64_t end) {
    *this = {end_ns == 0 ? start : std::min(start_ns, start), std::max(end_ns, end)};
  }
};

/// A value's mean over the time in which it is known.
struct TimeMean {
  double weighted = 0;
  double time_ns = 0;

  void add(const std::optional<double>& value, double ns) {
    if (!value) return;
    weighted += *value * ns;
    time_ns += ns;
  }
  std::optional<double> mean() const {
    return time_ns > 0 ? std::optional(weighted / time_ns) : std::nullopt;
  }
};

struct LoweredPowerLimit {
  std::uint64_t watts = 0;  ///< 0 unless it is known to be below the default.
  std::uint64_t default_watts = 0;
};

/// One GPU as a whole, whoever used it.
struct SampledGpu {
  std::string uuid;
  std::string label;                ///< "GPU 0 on node17".
  std::vector<std::size_t> logs;    ///< Of the work on it.
  std::vector<std::size_t> tables;  ///< The logs beside which its lines lie, in the order of time.
  Stretch chosen;                   ///< By the filter. All that follows is of this time.
  Stretch sampled;
  std::string_view loss;  ///< Why its tables may lack some of that time.

  std::array<TimeMean, figure_count> figures;  ///< Totals are for a nanosecond.
  TimeMean watts;                              ///< By the energy counter.
  TimeMean sm_mhz;
  double top_mhz = 0;
  TimeMean throttled_mhz;
  double throttled_ns = 0;
  std::uint64_t throttle = 0;
  LoweredPowerLimit lowered_limit;
  std::uint64_t gap_ns = 0;

  // For the fit.
  std::size_t fine_samples = 0;
  std::uint64_t multiprocessors = 0;
  double top_cycles_per_ns = 0;
  std::map<std::uint64_t, std::vector<Stretch>> crowded;  ///< By NVML's number of processes, from 2.

  std::vector<Curve> curves;  ///< Only if a timeline was asked for.

  std::optional<Figure> joules() const {
    if (!watts.mean()) return std::nullopt;
    return loss.empty() ? watts.weighted / 1e9 : Figure::at_least(watts.weighted / 1e9, loss);
  }
};

}  // namespace cuprofile::cli
