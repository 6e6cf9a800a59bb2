#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/nvidia/library.hpp"
#include "shim/counting/evaluate.hpp"
#include "shim/cupti/profiler_lease.hpp"

namespace cuprofile {

/// The metric's number on this chip, or nothing if the chip lacks it.
std::optional<std::uint64_t> find_sass_metric(const Cupti& cupti, const std::string& chip,
                                              const std::string& metric);

/// Counts by instrumenting one context's kernels. It is on in one context of a GPU at a time, and only while
/// kernels are recorded serially: otherwise every value is 0.
class SassEngine {
 public:
  /// `metrics` are numbers from `find_sass_metric`, in the plan's order.
  SassEngine(const Cupti& cupti, CUcontext context, unsigned device, std::vector<std::uint64_t> metrics)
      : cupti_(cupti), context_(context), device_(device), metrics_(std::move(metrics)) {}

  /// Before a launch. Throws `GpuError` once CUPTI has kept too much memory that may not be freed.
  static void check_memory();

  void switch_on();
  void switch_off();
  bool is_on() const { return on_; }
  /// After `switch_off`, when it will not be switched on again at once.
  void rest() { lease_.reset(); }
  /// After this, no engine on the GPU can be switched on.
  void unset();

  /// Appends what has run since the last call, which must have finished.
  void collect(std::vector<SassSample>& samples);

  /// How many CUPTI gave in that call.
  std::size_t records() const { return records_.size(); }
  /// Whether one of them was of another function than this.
  bool saw_other_than(std::string_view name) const;

 private:
  void configure_device();
  void release_names();

  const Cupti& cupti_;
  CUcontext context_;
  unsigned device_;
  std::vector<std::uint64_t> metrics_;
  std::optional<ProfilerLease> lease_;
  bool on_ = false;
  std::vector<CUpti_SassMetrics_Data> records_;
  std::vector<CUpti_SassMetrics_InstanceValue> values_;
  std::vector<const CodeFunction*> functions_;  ///< Of the records, once for each run of them.
};

}  // namespace cuprofile
