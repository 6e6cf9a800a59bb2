#include "cli/analysis/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace cuprofile::cli {

std::string_view name_of(TimeSource time_source) {
  constexpr std::array<std::string_view, 4> names = {"true", "sampled", "second_run", "slowed"};
  return names[static_cast<std::size_t>(time_source)];
}

std::optional<double> Activity::per_launch(const std::string& counter) const {
  const auto found = counters.find(counter);
  return found == counters.end() ? std::nullopt : found->second.mean();
}

std::optional<double> Activity::bytes_per_second() const {
  if (kind == Kind::kernel || sums.bytes_ns == 0) return std::nullopt;
  return sums.bytes.total() * 1e9 / static_cast<double>(sums.bytes_ns);
}

std::optional<double> Activity::total_of(const RankTime& rank) const {
  if (slowed()) return static_cast<double>(rank.slowed_ns);
  if (rank.own_calls == 0) return std::nullopt;
  return Times{rank.own_calls, rank.own_ns}.total_for(rank.calls);
}

void rank_activities(Profile& profile) {
  std::vector<Activity>& all = profile.activities;
  std::sort(all.begin(), all.end(), [](const Activity& a, const Activity& b) {
    if (a.slowed() != b.slowed()) return b.slowed();
    return a.total_ns() != b.total_ns() ? a.total_ns() > b.total_ns() : a.name < b.name;
  });
  double true_ns = 0;
  double slowed_ns = 0;
  for (const Activity& activity : all) (activity.slowed() ? slowed_ns : true_ns) += activity.total_ns();
  for (Activity& activity : all) {
    const double whole = activity.slowed() ? slowed_ns : true_ns;
    activity.share = whole > 0 ? activity.total_ns() / whole : 0;
  }
}

void take_times_from(Profile& profile, Profile second) {
  Warnings& warnings = profile.job->warnings;
  for (const std::string& warning : second.job->warnings) warnings.push_back("--times: " + warning);
  std::map<std::string_view, Activity*> timed;
  for (Activity& activity : second.activities) {
    if (!activity.slowed()) timed[activity.name] = &activity;
  }

  std::vector<std::string> untimed;
  std::vector<std::string> different;
  for (Activity& activity : profile.activities) {
    const auto found = timed.find(activity.name);
    if (found == timed.end()) {
      if (activity.slowed()) untimed.push_back(activity.name);
      continue;
    }
    Activity& other = *found->second;
    if (other.calls() != activity.calls()) {
      different.push_back(
          fmt::format("{} has {} calls there and {} here", activity.name, other.calls(), activity.calls()));
    }
    activity.time_source = TimeSource::second_run;
    activity.times = other.times;
    activity.by_rank = std::move(other.by_rank);
    activity.sums.bytes = other.sums.bytes;
    activity.sums.bytes_ns = other.sums.bytes_ns;
  }
  const auto others = [](const auto& list) {
    return list.size() > 1 ? fmt::format(" (and {} more)", list.size() - 1) : "";
  };
  if (!untimed.empty())
    warnings.push_back(fmt::format("--times: no true time for {}{}", untimed[0], others(untimed)));
  if (!different.empty()) {
    warnings.push_back(
        fmt::format("--times: the runs differ: {}{}; totals are that run's means times this run's calls",
                    different[0], others(different)));
  }
  profile.gpus = std::move(second.gpus);
  profile.lanes = std::move(second.lanes);
  profile.range_names = std::move(second.range_names);
  if (!second.ranges.empty()) profile.ranges = std::move(second.ranges);
  if (!second.api_calls.empty()) profile.api_calls = std::move(second.api_calls);
  profile.times_job = std::move(second.job);
  rank_activities(profile);
}

}  // namespace cuprofile::cli
