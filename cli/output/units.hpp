#pragma once

#include <cstdint>
#include <string>

namespace cuprofile::cli {

/// Five digits and a unit, as nvprof had it: `1.2902ms`.
std::string format_time(double ns);

/// Microseconds with three decimals, exactly.
std::string format_microseconds(std::int64_t ns);

/// In powers of 1000: `1.049MB`.
std::string format_bytes(double bytes);

/// A whole number in full; a mean with up to three decimals.
std::string format_count(double count);

std::string format_percent(double share, int decimals = 1);

/// `12.34GB/s`.
std::string format_bandwidth(double bytes_per_second);

/// "1 log", "2 logs".
std::string count_of(std::uint64_t count, const std::string& thing);

}  // namespace cuprofile::cli
