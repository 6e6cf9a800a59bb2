#pragma once

#include <atomic>

#include "common/support/clock.hpp"

namespace cuprofile {

/// CUPTI 12 loads a kernel's module before it reports the launch, where no fence can see it, and that load
/// deadlocks with a flush that fetches a counted kernel's times. So there, the application's thread escorts
/// such a flush: it waits for it at the end of a call, where it cannot be loading.
class FlushEscort {
 public:
  explicit FlushEscort(bool needed) : needed_(needed) {}

  /// With the turn to flush.
  void counted_launch_begins() {
    ended_ = Time::max();
    next_escort_ = Time::min();
    unfetched_ = needed_;
  }

  void counted_launch_ends(Time now) {
    ended_ = now;
    next_escort_ = Time::min();
  }

  /// Whether the thread whose call has just ended should escort a flush.
  bool take_duty() {
    if (!unfetched_) return false;
    const Time now = Clock::now();
    if (now < next_escort_.load()) return false;
    next_escort_ = now + while_running;
    return true;
  }

  /// The last kernel of a job that then sleeps needs a row too, so the risk is taken once it has gone quiet.
  bool may_flush_alone(Time now) const { return !unfetched_ || ended_.load() <= now - quiet; }

  /// With the turn to flush.
  void flush_begins() {
    if (ended_.load() != Time::max()) unfetched_ = false;
  }

  /// Escorting is a cost of counting.
  void add_cost(Duration cost) { cost_ += cost.count(); }
  Duration take_cost() { return Duration(cost_.exchange(0)); }

 private:
  static constexpr Duration while_running = 100ms;
  static constexpr Duration quiet = 500ms;

  const bool needed_;
  std::atomic<bool> unfetched_{false};
  std::atomic<Time> ended_{};
  std::atomic<Time> next_escort_{};
  std::atomic<Duration::rep> cost_{0};
};

}  // namespace cuprofile
