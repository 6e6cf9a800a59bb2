#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <optional>

namespace cuprofile::cli {

/// How long the host's launch calls take. First launches and full queues make their mean useless.
class LaunchTimes {
 public:
  void add(std::uint64_t ns) { ++counts_[std::min<std::uint64_t>(ns / step_ns, counts_.size() - 1)]; }

  LaunchTimes& operator+=(const LaunchTimes& more) {
    std::ranges::transform(counts_, more.counts_, counts_.begin(), std::plus());
    return *this;
  }

  /// To half a microsecond, and at most 16.
  std::optional<double> median_ns() const {
    const std::uint64_t all = std::accumulate(counts_.begin(), counts_.end(), std::uint64_t{0});
    std::uint64_t shorter = 0;
    for (std::size_t step = 0; step < counts_.size() && all > 0; ++step) {
      shorter += counts_[step];
      if (2 * shorter >= all) return (static_cast<double>(step) + 0.5) * step_ns;
    }
    return std::nullopt;
  }

 private:
  static constexpr std::uint64_t step_ns = 500;

  std::array<std::uint64_t, 32> counts_{};
};

}  // namespace cuprofile::cli
