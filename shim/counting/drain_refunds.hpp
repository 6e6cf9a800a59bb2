#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>

#include "shim/trace/joiner.hpp"

namespace cuprofile {

/// Finds out what a wait for the GPU to drain has really cost. The wait is charged in full at first, but the
/// GPU works on meanwhile: all that the host loses is its lead. The job loses time only when the GPU
/// afterwards runs out of work, and no more than the wait. The rows show that, and the rest is refunded. The
/// same goes for the time that a counted kernel would have needed anyway.
class DrainRefunds {
 public:
  /// These two are for the application's threads. The first synchronize after a wait settles it: the host
  /// would have waited there instead.
  void await_synchronize() { awaits_synchronize_ = true; }
  void synchronized(Time began);

  /// For each row in launch order, on the writer's thread. `origin` is when the records' clock read 0. The
  /// result is the refund.
  Duration add(const Work& work, bool instrumented, Time origin);

  /// At exit: the refund for what no later row will settle.
  Duration finish();

 private:
  struct Wait {
    Time ended;
    Duration open;  ///< Neither found lost nor refunded yet.
  };

  struct Gpu {
    Time busy_until;
    Duration idle_paid{};  ///< Idle time that has been charged in its own right.
    std::deque<Wait> waits;

    void idles_until(Time time);
    Duration settle(Time ended_before);
  };

  struct TrueTime {
    std::array<std::uint32_t, 3> grid;
    Duration time;
  };

  Duration settle_by_synchronizes(Time next_call);
  Duration own_time(const Work& work, bool instrumented, Duration time);

  std::atomic<bool> awaits_synchronize_{false};
  std::atomic<bool> has_synchronizes_{false};
  std::mutex mutex_;
  std::deque<Time> synchronizes_;

  std::map<unsigned, Gpu> gpus_;
  std::unordered_map<const Kernel*, TrueTime> true_times_;
};

}  // namespace cuprofile
