#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "cli/time/tracks.hpp"

// How much of a track's idle time is the profiler's own doing.
namespace cuprofile::cli {

/// Tracing makes each call of the driver longer. That shows only where the GPU waits for the call, so the
/// cost of the latest calls is set against the tiny gaps. docs/performance.md has the measurements
/// behind the costs.
class TracingCost {
 public:
  /// A slow host, or a large program whose caches are cold, is slow in the launch call and in CUPTI alike.
  TracingCost(const LaunchTimes& launches, bool has_host_stacks)
      : of_a_call_ns_(std::max(least_of_a_call_ns,
                               launches.median_ns().value_or(0) * (has_host_stacks ? 0.75 : 0.4))) {}

  /// Before the gap that the row ends.
  void add_row(const Name& name) {
    // The host mostly waits for its own copies. That is a call too, and leaves it no longer behind.
    if (follows_transfer_) delay_ns_ = of_a_call_ns_;
    follows_transfer_ = name.kind == Kind::copy &&
                        (name.text.starts_with("memcpyDtoH") || name.text.starts_with("memcpyHtoD"));
    delay_ns_ = std::min(delay_ns_ + of_a_call_ns_, most_calls_behind * of_a_call_ns_);
  }

  void add_tiny_gap(std::uint64_t length_ns) {
    const auto ns = static_cast<double>(length_ns);
    const double of_calls_ns = std::clamp(ns - between_queued_launches_ns, 0.0, delay_ns_);
    delay_ns_ -= of_calls_ns;
    ns_ += std::max(of_calls_ns, std::min(ns / 2, of_a_queued_launch_ns));
  }

  Figure ns() const { return Figure::estimate(ns_, ns_ / 2); }

 private:
  static constexpr double least_of_a_call_ns = 1800;
  static constexpr double of_a_queued_launch_ns = 200;
  static constexpr double between_queued_launches_ns = 2500;
  static constexpr double most_calls_behind = 8;

  double of_a_call_ns_;
  double ns_ = 0;
  double delay_ns_ = 0;
  bool follows_transfer_ = false;
};

/// Under `tracesample` the shim counts the launches between the windows too. This is by what share they come
/// faster there than within the windows; none unless that is beyond the windows' own differences.
std::optional<Figure> slowdown_in_windows(const Track& track, const Remainder& remainder);

}  // namespace cuprofile::cli
