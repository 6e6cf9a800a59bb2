#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/settings/values.hpp"

namespace cuprofile::cli {

/// Nanoseconds for a number with `ns`, `us`, `ms`, `s`, `min` or `h` after it; seconds without a unit.
std::optional<std::int64_t> parse_duration(std::string_view text);

/// A number of 0 or more, with or without `%`.
std::optional<double> parse_percent(std::string_view text);

/// Which rows the user wants, and how they are named.
struct Filter {
  std::string kernel;
  std::optional<NumberSet> ranks;
  std::optional<NumberSet> devices;
  /// Work that starts in this window, counted from the job's first row.
  std::optional<std::int64_t> from_ns;
  std::optional<std::int64_t> to_ns;
  bool mangled = false;

  bool by_time() const { return from_ns || to_ns; }
  bool any() const { return !kernel.empty() || ranks || devices || by_time(); }
  bool covers(std::int64_t start_ns) const {
    return !(from_ns && start_ns < *from_ns) && !(to_ns && start_ns >= *to_ns);
  }
};

}  // namespace cuprofile::cli
