#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/nvidia/host_metrics.hpp"
#include "common/nvidia/library.hpp"

namespace cuprofile {

/// What the counters run through.
enum class Span : std::uint8_t {
  kernel,  ///< CUPTI's auto range.
  call     ///< A user range: the kernel, and the idle time around it in its launch call.
};

/// The tightest that works. The auto ranges of CUPTI 12.8 and 12.9 can see no kernel, without an error.
Span span_of(const Cupti& cupti);

/// Whether `metric` is the kernel's own when it is read over `span`.
bool is_true_over(Span span, std::string_view metric);

/// Reads the GPU's own counters for one launch at a time, with CUPTI's range profiler: one pass, no replay.
/// With CUPTI 13, no other process can have them from its first `start` until it is destroyed.
class HardwareEngine {
 public:
  HardwareEngine(const Cupti& cupti, CUcontext context, const std::string& chip,
                 const std::vector<std::string>& metrics, Span span);

  /// Around the launch.
  void start();
  void stop();

  /// The values of the launch between the two, which must have finished.
  std::vector<double> collect();

  /// Forgets a start and stop without a launch between them.
  void discard();

  /// Its context is ending and takes the profiler along, so the destructor calls nothing.
  void abandon() { abandoned_ = true; }

 private:
  void stop_counters();

  const Cupti& cupti_;
  const Span span_;
  bool abandoned_ = false;
  HostMetrics host_;
  std::shared_ptr<CUpti_RangeProfiler_Object> profiler_;
  std::vector<std::uint8_t> config_;
  std::vector<std::uint8_t> data_;
  bool started_ = false;
};

}  // namespace cuprofile
