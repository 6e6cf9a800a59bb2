#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <string_view>

// Why something is missing from a log. docs/log-format.md explains each reason.
namespace cuprofile {

enum class Uncounted : std::uint8_t {
  graph,
  sampling,
  filtered,
  communication,
  capture,
  not_alone,
  error,
  memory,
  trial,
  may_wait,
  device_launch,
  bulk_copy,
};
enum class Lost : std::uint8_t {
  no_times,
  dropped_by_cupti,
  queue_full,
  write_failed,
  size_limit,
  no_record,
  counting_failed,
};
enum class Absent : std::uint8_t { no_call, no_occupancy, no_value, bulk_copy };

constexpr auto reason_names(Uncounted /*kind*/) {
  return std::to_array<std::string_view>({"graph", "sampling", "filtered", "communication", "capture",
                                          "not_alone", "error", "memory", "trial", "may_wait",
                                          "device_launch", "bulk_copy"});
}
constexpr auto reason_names(Lost /*kind*/) {
  return std::to_array<std::string_view>({"no_times", "dropped_by_cupti", "queue_full", "write_failed",
                                          "size_limit", "no_record", "counting_failed"});
}
constexpr auto reason_names(Absent /*kind*/) {
  return std::to_array<std::string_view>({"no_call", "no_occupancy", "no_value", "bulk_copy"});
}

/// A count for each reason.
template <class Reason>
struct Tally {
  static constexpr auto names = reason_names(Reason{});
  std::array<std::uint64_t, names.size()> counts{};

  std::uint64_t& operator[](Reason reason) { return counts[static_cast<std::size_t>(reason)]; }
  std::uint64_t total() const { return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0}); }

  std::size_t reasons() const {
    std::size_t found = 0;
    for (const std::uint64_t count : counts) found += count > 0 ? 1 : 0;
    return found;
  }

  Tally& operator+=(const Tally& other) {
    for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += other.counts[i];
    return *this;
  }
};

}  // namespace cuprofile
