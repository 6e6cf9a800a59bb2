#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "common/support/clock.hpp"

namespace cuprofile {

/// Decides which launches `countersample` and `counterbudget` count. For any thread; only `add`, `remove` and
/// `share_out` take a lock.
///
/// Every kernel may spend up to the same limit, which is set so that all together use the budget. So frequent
/// cheap launches cannot take what a costly kernel has to save up for one.
class LaunchSampler {
 public:
  /// Of one kernel in one context. It must stay where it is.
  struct History {
    std::atomic<std::uint64_t> launches{0};
    std::atomic<bool> is_due{false};         ///< A launch whose turn it was has passed it on.
    std::atomic<bool> is_exempt{true};       ///< From the budget, until the first attempt to count it.
    std::atomic<bool> is_waiting{false};     ///< The budget has refused it since the last attempt.
    std::atomic<std::uint64_t> refusals{0};  ///< Since the last `share_out`.
    std::atomic<Duration::rep> spent{0};
    std::atomic<Duration::rep> last_cost{0};
  };

  LaunchSampler(std::optional<std::uint64_t> every, std::optional<double> budget_percent, Time start)
      : every_(every.value_or(1)), budget_percent_(budget_percent), start_(start) {}

  void add(History& kernel);
  void remove(History& kernel);

  /// For each launch: whether it is to be counted. If it then is not, `give_back` passes its turn to the
  /// next.
  bool claim(History& kernel);
  static void give_back(History& kernel) { kernel.is_due = true; }

  bool fits_budget(const History& kernel) const;

  /// An attempt to count the kernel begins, whose cost will follow.
  static void attempt(History& kernel);

  /// Time that the job has lost, for `kernel`'s last attempt or, with null, for none.
  void charge(History* kernel, Duration cost);
  /// A wait for the GPU to drain. It serves all counted launches that follow, so no kernel's share pays for
  /// it.
  void charge_drain(Duration wait);
  void refund(Duration part) { spent_ -= part.count(); }

  /// Releases the budget that has accrued. Called some ten times a second, so that counted launches come in
  /// short runs which share one drain and one switch to counting.
  void share_out(Time now);

  Duration spent() const { return Duration(spent_.load()); }

 private:
  const std::uint64_t every_;
  const std::optional<double> budget_percent_;
  const Time start_;

  std::atomic<Duration::rep> spent_{0};
  std::atomic<Duration::rep> allowed_{0};
  std::atomic<Duration::rep> limit_per_kernel_{0};
  std::atomic<Duration::rep> last_drain_{0};
  std::atomic<Duration::rep> kept_for_drain_{0};  ///< Of what has accrued, and not in `allowed_`.

  std::mutex mutex_;
  std::vector<History*> kernels_;
};

}  // namespace cuprofile
