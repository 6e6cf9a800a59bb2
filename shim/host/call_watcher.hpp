#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "shim/cupti/callback_tap.hpp"
#include "shim/host/feeding_thread.hpp"
#include "shim/trace/call_observer.hpp"
#include "shim/trace/trace_windows.hpp"

namespace cuprofile::host {

/// The part of `hoststacks` that runs on the application's threads. It makes them known to the sampler, and
/// takes the stacks of some of their calls. A process has one.
class CallWatcher : public CallObserver, public CallbackTap {
 public:
  /// On the thread that starts CUDA, which is sampled even if it never launches.
  CallWatcher(const Memory& memory, const std::optional<Python>& python, const TraceWindows& windows,
              bool is_paused);

  void call_begins(const DriverCall& call) override;
  void work_given(const Call& call, bool is_traced) override;
  void call_ends(const DriverCall& call) override;

  /// Allocations are mostly too short for native frames below Python, and spend their time in the kernel,
  /// where `PerfRing` sees nothing. So the thread tells of them itself.
  std::span<const CallbackId> tapped() const override;
  void call_seen(const CUpti_CallbackData& call) override;

  void pause(bool is_paused) { is_paused_ = is_paused; }
  bool is_paused() const { return is_paused_.load(std::memory_order_relaxed); }

  // For the sampler.
  std::vector<std::shared_ptr<FeedingThread>> take_new_threads();
  void share_budget_among(unsigned threads) { busy_threads_ = std::max(threads, 1U); }

  std::uint64_t take_lost_calls() { return lost_calls_.exchange(0); }

 private:
  struct Own;

  Own& own_state(bool has_started_cuda = false);
  void capture(Own& own, CallCapture& into);
  void hand_over(Own& own);

  const Memory& memory_;
  const std::optional<Python>& python_;
  const TraceWindows& windows_;
  std::atomic<bool> is_paused_;
  std::atomic<unsigned> busy_threads_{1};
  std::atomic<std::uint64_t> lost_calls_{0};
  std::mutex mutex_;  ///< A thread takes it once.
  std::vector<std::shared_ptr<FeedingThread>> new_threads_;
};

}  // namespace cuprofile::host
