#pragma once

#include <atomic>
#include <functional>

#include "shim/counting/launch_serializer.hpp"
#include "shim/output/run.hpp"
#include "shim/trace/call_queue.hpp"
#include "shim/trace/record_queue.hpp"

namespace cuprofile {

/// Turns tracing off and on for `tracesample`, from a thread of the shim's own.
class WindowSwitch {
 public:
  static constexpr Duration period = 50ms;

  /// `counting` is null without counters.
  WindowSwitch(const Run& run, Tracer& tracer, FlushLock& flush_lock, LaunchSerializer* counting,
               CallQueue& calls, RecordQueue& records)
      : run_(run),
        tracer_(tracer),
        flush_lock_(flush_lock),
        counting_(counting),
        calls_(calls),
        records_(records) {}

  /// Once a `period`. It sleeps up to an edge that is nearer than that.
  void step();

  /// At exit: no switch is made after this.
  void stop();

 private:
  bool first_window_is_over();
  void pause();
  bool resume();
  bool counting_allows_switch();
  bool switch_callbacks(bool on);

  /// Runs `change` unless the process exits or CUPTI is being flushed. True if it ran and took effect.
  bool between_flushes(const std::function<bool()>& change);

  const Run& run_;
  Tracer& tracer_;
  FlushLock& flush_lock_;
  LaunchSerializer* counting_;
  CallQueue& calls_;
  RecordQueue& records_;
  std::atomic<bool> has_stopped_{false};
  std::optional<Time> first_record_;
  std::optional<bool> callbacks_are_on_ = true;  ///< Unknown after a switch that failed halfway.
};

}  // namespace cuprofile
