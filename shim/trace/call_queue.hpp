#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "shim/trace/call.hpp"

namespace cuprofile {

/// Carries calls from the application's threads to the writer. Each thread has a lane of its own, so that
/// launching threads never wait for each other.
class CallQueue {
 public:
  class Lane {
   public:
    /// Shows the writer a call that has not returned: it may never.
    void begin(const Call& call);
    void end_without_work() { began_.store(Time::max(), std::memory_order_release); }

    /// If the lane is full, the call's rows go without `cputime`.
    void end(Call&& call);

   private:
    friend class CallQueue;

    std::mutex mutex_;
    std::vector<Call> calls_;
    std::atomic<Time> began_{Time::max()};
    std::atomic<Context*> context_{nullptr};
    std::atomic<const Kernel*> kernel_{nullptr};
  };

  /// The lane goes when the thread lets go of it and it is empty.
  std::shared_ptr<Lane> new_lane();

  /// Appends the calls that have returned. The result is the time before which every other one began.
  Time drain(std::vector<Call>& calls);

  /// The launches that have not returned.
  std::vector<Call> launches_in_progress();

  bool has_call_in_progress();

  bool had_several_threads() const { return lanes_made_ > 1; }

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<Lane>> lanes_;
  std::atomic<std::uint64_t> lanes_made_{0};
  std::vector<Call> spare_;
};

}  // namespace cuprofile
