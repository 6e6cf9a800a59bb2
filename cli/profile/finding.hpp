#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/profile/profile.hpp"

namespace cuprofile::cli {

/// For a stake that assumes how much its cure gains. The yardstick's were off by up to 35%.
inline constexpr double error_of_assumed_gain = 0.5;

struct Finding {
  const Activity* activity = nullptr;  ///< Null if it is about the whole job.
  std::string_view kind;               ///< A fixed word, for scripts.
  std::string title;
  std::string evidence;
  std::string cure;
  std::string place;       ///< The source line with the most of it; empty if that is not known.
  double place_share = 0;  ///< How much of it that line has.

  /// The most that the cure can win, over all ranks. For a kernel, that is its exclusive time, times the
  /// wasted share of the work in question: absent if only slowed times are known, or no counter tells the
  /// share.
  std::optional<double> stake_ns;
  double wasted = 0;  ///< Sectors, passes or instructions, over all launches.
  std::string_view wasted_unit;
  std::vector<std::string> counters;  ///< Those that measure the waste.

  std::uint64_t counted_launches = 0;  ///< How many the evidence rests on, and their shape if that is known.
  std::string shape;
  std::optional<Interval> at;  ///< A place on the timeline that shows it.

  /// The gaps that it is about, so that a feature that explains them better can supersede it.
  std::optional<Cause> idle_cause;
  std::string idle_name;  ///< `IdleGroup::cause`.

  std::string headline;  ///< A sentence for the first screen; empty for one made of the title and the stake.

  /// If it is about idle time, how the verdict's "The GPU is idle, above all" goes on.
  std::string culprit{};
  /// If it is about several kernels or copies, the largest, for which a feature may know the host's line.
  const Activity* example = nullptr;
  double relative_error = 0;  ///< Of a stake that rests on samples or on an assumption.
};

}  // namespace cuprofile::cli
