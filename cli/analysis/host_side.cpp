#include "cli/analysis/host_side.hpp"

#include <mutex>
#include <unordered_map>

#include "cli/reader/parallel.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

// A program may put a step's number into every range's name.
constexpr std::size_t most_names = 10'000;

class HostTable {
 public:
  /// The name under which it was tallied, which stays where it is.
  const std::string& add(const HostActivity& more) {
    const bool has_room = by_name_.size() < most_names || by_name_.contains(more.name);
    auto& [name, sum] = *by_name_.try_emplace(has_room ? more.name : "(other names)").first;
    sum.times += more.times;
    sum.rows += more.rows;
    sum.gpu_ns += more.gpu_ns;
    sum.slowed_rows += more.slowed_rows;
    sum.slowed_gpu_ns += more.slowed_gpu_ns;
    return name;
  }

  const std::string& add(const HostSpan& span) {
    one_.name = span.name;
    one_.times = {1, span.duration_ns, span.duration_ns, span.duration_ns};
    one_.rows = span.rows;
    one_.gpu_ns = span.gpu_ns;
    one_.slowed_rows = span.slowed_rows;
    one_.slowed_gpu_ns = span.slowed_gpu_ns;
    return add(one_);
  }

  /// By falling GPU time, and then time on the host.
  std::vector<HostActivity> sorted() const {
    std::vector<HostActivity> all;
    all.reserve(by_name_.size());
    for (const auto& [name, sum] : by_name_) all.emplace_back(sum).name = name;
    std::sort(all.begin(), all.end(), [](const HostActivity& a, const HostActivity& b) {
      return std::tie(b.gpu_ns, b.times.total_ns, a.name) < std::tie(a.gpu_ns, a.times.total_ns, b.name);
    });
    return all;
  }

 private:
  std::unordered_map<std::string, HostActivity> by_name_;
  HostActivity one_;  ///< Kept for its string's memory.
};

void add_range_lanes(Lanes&& lanes, std::size_t rank, Profile& profile, std::vector<Lane>& into) {
  for (auto& [key, bars] : lanes) {
    for (Bar& bar : bars) bar.name = &*profile.range_names.insert(*bar.name).first;
    const std::string label = key.type == LaneKey::Type::other_ranges ? "other ranges"
                              : key.depth == 0                        ? concat("NVTX, thread ", key.id)
                                                                      : concat("NVTX, depth ", key.depth);
    into.push_back({rank, label, false, true, std::move(bars)});
  }
}

}  // namespace

void for_each_host_span(const Job& job, std::size_t log, std::string_view suffix, Warnings& warnings,
                        const std::function<void(const HostSpan&, std::int64_t)>& take) {
  read_host_spans(job.logs[log], suffix, warnings, [&](const HostSpan& span) {
    const auto start_ns = static_cast<std::int64_t>(span.start_ns - job.origin_ns());
    if (job.filter.covers(start_ns)) take(span, start_ns);
  });
}

void add_host_side(Profile& profile, unsigned threads, std::size_t most_bars) {
  Job& job = *profile.job;
  std::map<std::string_view, Activity*> activities;
  for (Activity& activity : profile.activities) activities[activity.name] = &activity;

  std::mutex mutex;
  HostTable all_calls;
  HostTable all_ranges;
  std::vector<Warnings> warnings(job.logs.size());
  std::vector<std::vector<Lane>> lanes(job.logs.size());
  parallel_for(job.logs.size(), threads, [&](std::size_t log) {
    HostTable calls;
    HostTable ranges;
    LaneBuilder bars(most_bars / job.logs.size());
    for_each_host_span(job, log, api_suffix, warnings[log],
                       [&](const HostSpan& span, std::int64_t) { calls.add(span); });
    for_each_host_span(
        job, log, nvtx_suffix, warnings[log], [&](const HostSpan& span, std::int64_t start_ns) {
          const std::string& name = ranges.add(span);
          const auto end_ns = start_ns + static_cast<std::int64_t>(span.duration_ns);
          if (most_bars > 0)
            bars.add({0, LaneKey::Type::range, span.thread, span.depth}, start_ns, end_ns, name);
        });
    if (profile.rows_of_log[log] > 0) {
      read_source_lines(job.logs[log], warnings[log], [&](const SourceLine& line) {
        const auto activity = activities.find(job.names.find(line.method).text);
        if (activity == activities.end()) return;
        const std::lock_guard lock(mutex);
        for (const auto& [counter, count] : line.counters)
          activity->second->places[line.place][counter] += count;
      });
    }

    const std::lock_guard lock(mutex);
    for (const HostActivity& call : calls.sorted()) all_calls.add(call);
    for (const HostActivity& range : ranges.sorted()) all_ranges.add(range);
    add_range_lanes(bars.take(), job.rank_of_log[log], profile, lanes[log]);
  });

  profile.api_calls = all_calls.sorted();
  profile.ranges = all_ranges.sorted();
  for (std::size_t log = 0; log < job.logs.size(); ++log) {
    job.warnings.insert(job.warnings.end(), warnings[log].begin(), warnings[log].end());
    std::move(lanes[log].begin(), lanes[log].end(), std::back_inserter(profile.lanes));
  }
  std::stable_sort(profile.lanes.begin(), profile.lanes.end(), [](const Lane& a, const Lane& b) {
    return std::pair(a.rank, !a.ranges) < std::pair(b.rank, !b.ranges);
  });
}

}  // namespace cuprofile::cli
