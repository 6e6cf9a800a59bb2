#pragma once

#include <atomic>

#include "shim/counting/context_counters.hpp"
#include "shim/cupti/flush_lock.hpp"
#include "shim/cupti/tracer.hpp"

namespace cuprofile {

/// A GPU is either tracing, with kernels that overlap, or counting in one of its contexts. A switch costs
/// more than a counted launch, so it is made only when the next launch needs the other mode. All changes are
/// made under the GPU's mutex and `FlushLock::keep_out`.
class CountingMode {
 public:
  CountingMode(const Cupti& cupti, Tracer& tracer, FlushLock& flush_lock, Messages& messages)
      : cupti_(cupti), tracer_(tracer), flush_lock_(flush_lock), messages_(messages) {}

  bool is_tracing() const { return counting_ == nullptr; }
  bool holds_hardware() const { return hardware_owner_ != nullptr; }

  bool is_hardware_owner(const ContextCounters& counters) const { return hardware_owner_ == &counters; }
  /// After a failure the range profiler may still be running, and would slow every kernel.
  bool holds_broken_hardware() const { return holds_hardware() && !hardware_owner_->can_count; }

  /// For the launch of `site`, or with null for the context's end. Throws `GpuError`, and `trace` must
  /// follow.
  void count(ContextCounters& counters, const LaunchSite* site);

  /// If there is no way back, recording ends: the times would be those of instrumented kernels.
  void trace();

  /// A GPU has room for one range profiler: a second is refused, and then crashes CUPTI at exit. This takes
  /// it from the context that has it, for another. The result is why that cannot be done.
  std::optional<std::string> offer_hardware();
  /// For a context whose new session has taken it.
  void set_hardware_owner(ContextCounters& counters) { hardware_owner_ = &counters; }
  /// For good. It switches to tracing first.
  void release_hardware();

  /// For good, and for all of the GPU's contexts. It switches to tracing first.
  void unset_sass_metrics(ContextCounters& counters);

  /// From inside the call that destroys the context. False if CUPTI is left with its instrumented code.
  bool context_ending(ContextCounters& counters);

 private:
  void switch_off();
  void stop_counting();

  const Cupti& cupti_;
  Tracer& tracer_;
  FlushLock& flush_lock_;
  Messages& messages_;
  ContextCounters* counting_ = nullptr;
  ContextCounters* hardware_owner_ = nullptr;
  std::optional<std::string> hardware_refusal_;
};

}  // namespace cuprofile
