#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "cli/analysis/job.hpp"
#include "cli/analysis/sums.hpp"
#include "cli/analysis/timeline.hpp"

// What a job's logs add up to: all that the outputs of `report` and `diff` are made from.
namespace cuprofile::cli {

/// Where an activity's times come from.
enum class TimeSource : std::uint8_t {
  measured,    ///< Every call.
  sampled,     ///< The calls that were not counted.
  second_run,  ///< A run without counters.
  slowed,      ///< The counted calls, as there are no others.
};

std::string_view name_of(TimeSource time_source);

struct RankTime {
  std::uint64_t calls = 0;
  std::uint64_t own_calls = 0;
  std::uint64_t own_ns = 0;
  std::uint64_t slowed_ns = 0;
};

/// A place in the source, and its counters.
using Place = std::pair<const std::string, std::map<std::string, std::uint64_t>>;

/// A kernel, or a kind of copy or memset.
struct Activity {
  std::string name;
  std::string method;  ///< As logged.
  Kind kind = Kind::kernel;
  RowSums sums;
  std::map<std::string, Sum> counters;
  std::map<std::string, Place::second_type> places;

  TimeSource time_source = TimeSource::measured;
  Times times;                                            ///< Those of `time_source`.
  std::vector<std::pair<std::size_t, RankTime>> by_rank;  ///< Of the same run as `times`, by rising rank.
  double share = 0;  ///< Of the time of all slowed activities if it is one; else of that of all others.

  bool slowed() const { return time_source == TimeSource::slowed; }
  std::uint64_t calls() const { return sums.calls(); }
  /// Whether the total is scaled up from the mean of a different number of calls.
  bool estimated() const { return times.calls != calls(); }
  double total_ns() const { return times.total_for(calls()); }
  std::optional<double> per_launch(const std::string& counter) const;
  std::optional<double> bytes_per_second() const;

  /// A rank's time in this activity; none if all its launches were slowed and other ranks' were not.
  std::optional<double> total_of(const RankTime& rank) const;
};

struct Gpu {
  std::string name;
  std::string host;
  std::optional<unsigned> index;
  std::vector<std::size_t> ranks;
  std::uint64_t rows = 0;
  /// From its first row's start to its last one's end. Absent, like the next two, if a row has no start.
  std::optional<std::uint64_t> span_ns;
  std::uint64_t busy_ns = 0;    ///< With work whose time is true.
  std::uint64_t slowed_ns = 0;  ///< With counted launches, and nothing else.
};

/// An API function, or the NVTX ranges of one name.
struct HostActivity {
  std::string name;
  Times times;
  std::uint64_t rows = 0;
  std::uint64_t gpu_ns = 0;
  std::uint64_t slowed_rows = 0;
  std::uint64_t slowed_gpu_ns = 0;
};

struct Lane {
  std::size_t rank = 0;
  std::string label;
  bool slowed = false;
  bool ranges = false;
  std::vector<Bar> bars;
};

struct Profile {
  std::unique_ptr<Job> job;
  std::unique_ptr<Job> times_job;  ///< The second run, if there is one.
  std::uint64_t rows = 0;
  std::vector<std::uint64_t> rows_of_log;
  std::vector<Activity> activities;  ///< Those with true times first, then by falling total.
  std::vector<std::string> counters;
  bool old_counters = false;  ///< Some come from the old driver, and cover only a part of the GPU.
  std::vector<Gpu> gpus;
  std::vector<HostActivity> api_calls;
  std::vector<HostActivity> ranges;
  std::vector<Lane> lanes;            ///< Only if a timeline was asked for.
  std::set<std::string> range_names;  ///< What the bars of ranges point to.

  /// The ranks that an activity's `by_rank`, or a GPU's `ranks`, refers to.
  const std::vector<Rank>& ranks_of(const Activity& activity) const {
    return (activity.time_source == TimeSource::second_run ? times_job : job)->ranks;
  }
  const std::vector<Rank>& gpu_ranks() const { return (times_job ? times_job : job)->ranks; }
};

/// Gives each activity its share, and puts them in order.
void rank_activities(Profile& profile);

/// Takes each activity's times, the GPUs' busy shares and the timeline from a run of the same job without
/// counters.
void take_times_from(Profile& profile, Profile second);

}  // namespace cuprofile::cli
