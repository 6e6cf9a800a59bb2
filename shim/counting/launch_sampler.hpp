#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "common/support/clock.hpp"

namespace cuprofile {

/// Decides which launches `countersample` and `counterbudget` count. For one thread at a time.
///
/// The budget is shared like water poured over the kernels: those that want more all get up to the same level
/// of time spent. So cheap launches cannot eat the share that a costly kernel is saving up.
class LaunchSampler {
 public:
  /// One kernel's. It must stay where it is.
  struct History {
    std::uint64_t launches = 0;
    std::uint64_t counted = 0;
    bool due = false;
    Duration spent{};
    Duration last_cost{};
    bool hungry = false;         ///< The budget has refused it since it was last counted.
    std::uint64_t refusals = 0;  ///< Since the level was last set.
  };

  LaunchSampler(std::optional<std::uint64_t> every, std::optional<double> budget_percent, Time start)
      : every_(every.value_or(1)), budget_percent_(budget_percent), start_(start), next_levelling_(start) {}

  /// For each launch. One that is wanted and cannot be counted passes its turn on to the kernel's next.
  bool wants(History& kernel, Time now);

  static void counted(History& kernel);

  /// Time that counting took: on account of `kernel`'s last counted launch, or with null of none.
  void charge(History* kernel, Duration cost);

  Duration spent() const { return spent_; }

 private:
  void set_level(Duration allowed);

  std::uint64_t every_;
  std::optional<double> budget_percent_;
  Time start_;
  std::vector<History*> kernels_;
  Duration spent_{};
  Duration level_{};
  Time next_levelling_;
};

}  // namespace cuprofile
