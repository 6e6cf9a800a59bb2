#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "common/support/clock.hpp"

namespace cuprofile {

/// Which driver calls the application's threads are inside. While counting, some of the shim's calls of CUPTI
/// deadlock or crash beside those, so the shim bars them for a moment. A call that meets no bar writes only
/// to its own thread's slot.
class ActiveCalls {
 public:
  /// A set of these bits.
  using Kinds = unsigned;
  static constexpr Kinds launches = 1;
  static constexpr Kinds device_copies = 2;
  static constexpr Kinds host_copies = 4;
  static constexpr Kinds code_loads = 8;
  static constexpr Kinds set_up = 16;

  /// For a call that may give work to any GPU.
  static constexpr unsigned any_gpu = ~0U;

 private:
  struct alignas(64) Slot {
    std::atomic<Kinds> kinds{0};
    std::atomic<unsigned> gpu{any_gpu};
  };
  struct Leave {
    Kinds outer;  ///< Of the call that this one is nested in.
    void operator()(Slot* slot) const { slot->kinds.store(outer, std::memory_order_release); }
  };
  struct Lift {
    Kinds kinds;
    void operator()(ActiveCalls* calls) const { calls->lift(kinds); }
  };

 public:
  using InFlightCall = std::unique_ptr<Slot, Leave>;
  using Bar = std::unique_ptr<ActiveCalls, Lift>;

  /// Waits while calls of this kind are barred, up to `TimeLimits::barred_call`.
  InFlightCall enter(Kinds kind, unsigned gpu);

  /// Keeps new calls of these kinds waiting, and waits for those in flight. Null if one stays for `timeout`.
  Bar bar(Kinds kinds, Duration timeout);

  /// Whether another thread is inside such a call on that GPU.
  bool any(Kinds kinds, unsigned gpu = any_gpu);

 private:
  static constexpr std::size_t kind_count = 5;
  struct ThreadSlot {
    std::shared_ptr<Slot> slot;
  };

  void lift(Kinds kinds);
  void change_bars(Kinds kinds, int change);

  std::atomic<Kinds> barred_{0};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::shared_ptr<Slot>> slots_;
  std::array<int, kind_count> bars_{};  ///< By bit, like the next.
  std::array<int, kind_count> waiters_{};
  Time last_bar_;
};

}  // namespace cuprofile
