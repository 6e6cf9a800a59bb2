#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "common/counters/catalog.hpp"
#include "common/settings/config.hpp"

namespace cuprofile {

/// What one GPU can count. An answer is the reason why not, or nothing.
class Chip {
 public:
  virtual ~Chip() = default;
  virtual std::optional<std::string> refuses_sass(const std::string& metric) = 0;
  /// Whether the last of `metrics` can be had in one pass with those before it.
  virtual std::optional<std::string> refuses_hardware(const std::vector<std::string>& metrics) = 0;
};

/// Lists of positions in `CounterPlan::sass_metrics`; configs/counters.yaml explains them.
struct SassFormula {
  std::vector<std::size_t> add;
  std::vector<std::size_t> subtract;
  std::vector<std::size_t> at;
  std::vector<std::size_t> with;
  std::vector<std::size_t> unless;
  std::vector<std::size_t> per;
  std::vector<std::size_t> widths;
  double if_none = 0;
};

struct PlannedCounter {
  std::string name;
  SassFormula sass;
  std::vector<std::size_t> hardware;  ///< Positions in `CounterPlan::hardware_metrics`.
  LaunchQuantity launch = LaunchQuantity::none;
  bool is_rate = false;
  double scale = 1;  ///< Of a rate.

  bool instruments() const { return !sass.add.empty(); }
  /// A rate is no sum over instructions.
  bool has_source_lines() const { return instruments() && !is_rate; }
  /// Hardware counters do too, by some microseconds.
  bool slows() const { return instruments() || !hardware.empty(); }
};

/// The counter columns of one log, and the metrics to collect for them.
struct CounterPlan {
  std::vector<PlannedCounter> counters;
  std::vector<std::string> sass_metrics;
  std::vector<std::string> hardware_metrics;
  std::vector<Rejection> rejections;

  std::vector<std::string> names() const;
  std::vector<std::string> slowing_names() const;

  bool instruments() const { return !sass_metrics.empty(); }
  bool uses_hardware() const { return !hardware_metrics.empty(); }
  bool measures() const { return instruments() || uses_hardware(); }
  bool has_source_lines() const { return std::ranges::any_of(counters, &PlannedCounter::has_source_lines); }
  /// A copy that runs beside the kernel shows in hardware counters, except in those that may share a run with
  /// SASS.
  bool is_disturbed_by_copies() const { return !instruments(); }
};

/// The config's counters, less those over its limit or that cannot share a run, and less those that `chip`
/// refuses. Without a chip, every metric is taken to exist.
CounterPlan plan_counters(const Config& config, Chip* chip = nullptr);

/// All that the config and the plan left out, in the config's order.
std::vector<Rejection> all_rejections(const Config& config, const CounterPlan& plan);

}  // namespace cuprofile
