#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "common/counters/sampled_metrics.hpp"
#include "common/nvidia/host_metrics.hpp"
#include "common/support/clock.hpp"
#include "shim/cupti/profiler_lease.hpp"

struct CUpti_PmSampling_Object;

namespace cuprofile {

/// CUPTI's PM sampling on one GPU: its counters at a fixed interval, whoever uses it. It outlives contexts,
/// but cannot be made before the process has one. Failures throw `GpuError`.
class PmSampler {
 public:
  /// What its image holds. Clearing that costs by its size, however few samples came.
  static constexpr Duration longest_pause = 1500ms;

  PmSampler(const Cupti& cupti, unsigned device, Duration interval);

  /// Whether another process or DCGM holds the GPU's counters. False if this CUPTI or GPU cannot tell.
  static bool is_busy(const Cupti& cupti, unsigned device);

  void start();

  /// The samples since the last call. Those that were lost, as after too long a pause, leave a gap in the
  /// times.
  std::vector<GpuSample> read();

  /// For good. It ends the sample that is under way, for a last `read`.
  void stop();

 private:
  /// False if the GPU refuses one of them.
  bool use_metrics(const SampledMetrics& set);
  void use_available_metrics();
  /// Returns the `CUptiResult` of the call that can find the counters busy.
  int reserve();
  void release();
  void clear_image();
  GpuSample sample_at(std::size_t index) const;

  const Cupti& cupti_;
  unsigned device_;
  Duration interval_;
  std::optional<ProfilerLease> lease_;
  std::string chip_;
  std::vector<std::uint8_t> availability_;
  SampledMetrics set_;
  std::optional<HostMetrics> host_;
  std::vector<std::uint8_t> config_;  ///< CUPTI goes on reading it.
  std::vector<std::uint8_t> image_;
  CUpti_PmSampling_Object* object_ = nullptr;
  bool is_first_ = true;       ///< The first sample holds counts from before its start.
  bool must_restart_ = false;  ///< After a loss, CUPTI gives no more samples, or some without times.
  bool is_stopped_ = false;
};

}  // namespace cuprofile
