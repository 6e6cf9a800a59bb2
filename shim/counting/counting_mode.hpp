#pragma once

#include <atomic>

#include "shim/counting/counter_session.hpp"
#include "shim/cupti/tracer.hpp"
#include "shim/support/messages.hpp"

namespace cuprofile {

/// The process is either tracing, with kernels that overlap, or counting in one context. A switch costs more
/// than a counted launch, so it is made only when the next launch needs the other mode. No flush may run
/// meanwhile.
class CountingMode {
 public:
  CountingMode(Tracer& tracer, Messages& messages) : tracer_(tracer), messages_(messages) {}

  /// Null while tracing.
  const CounterSession* meter() const { return meter_; }

  /// How often counting will have been switched on once it is on for `meter`.
  std::uint64_t switches_for(const CounterSession& meter) const {
    return switches_ + (meter_ == &meter ? 0 : 1);
  }

  /// Throws `GpuError`, and `trace` must follow.
  void count(CounterSession& meter);

  /// If there is no way back, recording ends: the times would be those of instrumented kernels.
  void trace();

  /// For any thread.
  bool tracing_is_lost() const { return lost_; }

 private:
  Tracer& tracer_;
  Messages& messages_;
  std::atomic<CounterSession*> meter_{nullptr};
  std::uint64_t switches_ = 0;
  std::atomic<bool> lost_{false};
};

}  // namespace cuprofile
