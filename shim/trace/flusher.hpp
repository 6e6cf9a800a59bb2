#pragma once

#include <atomic>

#include "shim/counting/launch_serializer.hpp"
#include "shim/cupti/tracer.hpp"
#include "shim/support/fair_mutex.hpp"
#include "shim/support/messages.hpp"

namespace cuprofile {

/// Fetches records from CUPTI while the job runs. It has a thread of its own, apart from the writer's, so
/// that a stalled file system cannot make CUPTI's memory grow.
class Flusher {
 public:
  /// `gate` is null without counters.
  Flusher(Tracer& tracer, FairMutex& flushes, LaunchSerializer* gate, Messages& messages)
      : tracer_(tracer), flushes_(flushes), gate_(gate), messages_(messages) {}

  /// `escorted` if one of the application's threads is waiting for it.
  void collect(bool escorted);

  /// At exit: gives up what has not finished.
  void collect_by_force();

  /// These two are for any thread. The first says when a flush does not come back.
  void watch(Time now);
  bool was_shut_out() const { return shut_out_; }

 private:
  void flush(bool by_force, bool escorted);
  bool is_held_up(Time now);

  Tracer& tracer_;
  FairMutex& flushes_;
  LaunchSerializer* gate_;
  Messages& messages_;
  std::atomic<bool> shut_out_{false};
  std::atomic<Time> flushing_since_{Time::max()};
  std::uint64_t delivered_ = 0;
  Time last_delivery_ = Clock::now();
};

}  // namespace cuprofile
