#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>
#include <thread>

#include "common/support/clock.hpp"

namespace cuprofile {

/// Polls, ever more slowly. False if `timeout` passes without `condition`, and without a change of
/// `progress`.
template <class Condition>
bool wait_for(Condition condition, std::optional<Duration> timeout,
              const std::atomic<std::uint64_t>* progress = nullptr) {
  constexpr Duration spinning = 200us;
  if (condition()) return true;
  const Time began = Clock::now();
  Time last_change = began;
  for (std::uint64_t seen = progress != nullptr ? progress->load() : 0; !condition();) {
    const Time now = Clock::now();
    if (progress != nullptr && *progress != seen) {
      seen = *progress;
      last_change = now;
    }
    if (timeout && now - last_change >= *timeout) return false;
    if (now - began > spinning) std::this_thread::sleep_for(std::min<Duration>((now - began) / 50, 1ms));
  }
  return true;
}

}  // namespace cuprofile
