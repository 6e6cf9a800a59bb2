#include "cli/output/units.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace cuprofile::cli {
namespace {

/// `value` in the largest of `units`, each 1000 times the one before, that leaves it at 1 or more.
template <std::size_t Count>
std::string scaled(double value, int digits, const std::array<const char*, Count>& units) {
  // What would round up to the next power of ten counts as that power.
  const auto reaches = [&](double power) {
    return std::abs(value) >= power * (1 - 0.5 * std::pow(10, -digits));
  };
  std::size_t unit = 0;
  for (; unit + 1 < Count && reaches(1000); ++unit) value /= 1000;
  const int whole_digits = reaches(1000) ? 4 : reaches(100) ? 3 : reaches(10) ? 2 : 1;
  return fmt::format("{:.{}f}{}", value, unit == 0 ? 0 : digits - whole_digits, units[unit]);
}

}  // namespace

std::string format_time(double ns) { return scaled(ns, 5, std::array{"ns", "us", "ms", "s"}); }

std::string format_microseconds(std::int64_t ns) {
  return fmt::format("{}{}.{:03}", ns < 0 ? "-" : "", std::abs(ns / 1000), std::abs(ns % 1000));
}

std::string format_bytes(double bytes) {
  return scaled(bytes, 4, std::array{"B", "kB", "MB", "GB", "TB", "PB"});
}

std::string format_count(double count) {
  std::string text = fmt::format("{:.3f}", count);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string format_percent(double share, int decimals) {
  return fmt::format("{:.{}f}%", 100 * share, decimals);
}

std::string format_bandwidth(double bytes_per_second) { return format_bytes(bytes_per_second) + "/s"; }

std::string count_of(std::uint64_t count, const std::string& thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

}  // namespace cuprofile::cli
