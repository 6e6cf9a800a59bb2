#pragma once

#include <chrono>
#include <cstdint>

namespace cuprofile {

using namespace std::chrono_literals;

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Duration = std::chrono::nanoseconds;

inline std::uint64_t to_ns(Duration duration) { return static_cast<std::uint64_t>(duration.count()); }

inline std::uint64_t whole_seconds(Duration duration) { return static_cast<std::uint64_t>(duration / 1s); }

/// The clock of CUPTI's timestamps.
inline std::uint64_t unix_ns() { return to_ns(std::chrono::system_clock::now().time_since_epoch()); }

/// One moment on both clocks.
struct Moment {
  Time time;
  std::uint64_t unix_ns = 0;

  Time unix_epoch() const { return time - Duration(unix_ns); }
};

/// A thread that is interrupted between two readings would shift one clock against the other, and so give a
/// record to the wrong launch. Of a few tries, the quickest counts.
template <auto read_steady = Clock::now, auto read_unix = unix_ns>
Moment read_both_clocks() {
  Moment best;
  Duration shortest = Duration::max();
  for (int tries = 0; tries < 3; ++tries) {
    const Time before = read_steady();
    const std::uint64_t ns = read_unix();
    const Time after = read_steady();
    if (after - before >= shortest) continue;
    shortest = after - before;
    best = {after, ns};
  }
  return best;
}

}  // namespace cuprofile
