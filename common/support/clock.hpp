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

}  // namespace cuprofile
