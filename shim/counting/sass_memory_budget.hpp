#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <optional>

#include "common/support/clock.hpp"

namespace cuprofile {

/// CUPTI instruments a kernel anew after each switch back to counting, and never frees the earlier copy's
/// device memory. This bounds what a job loses that way. Any thread may ask, and one at a time may call
/// `counted`.
class SassMemoryBudget {
 public:
  /// Of one kernel in one context.
  struct History {
    std::atomic<std::uint64_t> switches{
        0};  ///< How often counting had been switched on when it was last counted.
    std::atomic<std::uint64_t> copy_bytes{0};  ///< 0 until it has been instrumented.
    std::atomic<std::uint64_t> lost_bytes{0};
  };

  /// A `paced` allowance is given out ever more slowly, so that it lasts a week, and in equal shares.
  SassMemoryBudget(std::optional<std::uint64_t> bytes, bool paced) : bytes_(bytes), paced_(paced) {}

  /// `switches` is what it would be if the launch were counted.
  bool allows(const History& kernel, std::uint64_t switches, Duration elapsed) const {
    if (!bytes_ || kernel.copy_bytes == 0 || kernel.switches == switches) return true;
    if (!paced_) return lost_bytes_ + kernel.copy_bytes <= *bytes_;
    constexpr double doublings_in_a_week = 17;
    const double doublings = 1 + std::log2(1 + std::chrono::duration<double>(elapsed) / 10s);
    const auto so_far = static_cast<std::uint64_t>(static_cast<double>(*bytes_) *
                                                   std::min(doublings / doublings_in_a_week, 1.0));
    return lost_bytes_ + kernel.copy_bytes <= so_far && kernel.lost_bytes <= so_far / kernels_;
  }

  /// `records` is how many values CUPTI gave for the launch, of all instructions and metrics.
  void counted(History& kernel, std::uint64_t switches, std::uint64_t records) {
    // Measured with CUPTI 13.0 on kernels of 2 and of 500 instrumented instructions, and rounded up.
    constexpr std::uint64_t bytes_per_kernel = 8192;
    constexpr std::uint64_t bytes_per_record = 600;
    if (kernel.copy_bytes == 0) ++kernels_;
    if (kernel.switches != switches) {
      kernel.lost_bytes += kernel.copy_bytes;
      lost_bytes_ += kernel.copy_bytes;
    }
    kernel.switches = switches;
    kernel.copy_bytes = bytes_per_kernel + bytes_per_record * records;
  }

 private:
  std::optional<std::uint64_t> bytes_;
  bool paced_;
  std::atomic<std::uint64_t> lost_bytes_{0};
  std::atomic<std::uint64_t> kernels_{0};
};

}  // namespace cuprofile
