#include "cli/analysis/host_spans.hpp"

#include <mutex>
#include <unordered_map>

#include "cli/reader/parallel.hpp"
#include "cli/reader/side_table.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

// A program may put a step's number into every range's name.
constexpr std::size_t most_names = 10'000;

class HostTable {
 public:
  /// Returns the name under which it was summed. The reference stays valid as long as the table.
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
    scratch_.name = span.name;
    scratch_.times = {1, span.duration_ns, span.duration_ns, span.duration_ns};
    scratch_.rows = span.rows;
    scratch_.gpu_ns = span.gpu_ns;
    scratch_.slowed_rows = span.slowed_rows;
    scratch_.slowed_gpu_ns = span.slowed_gpu_ns;
    return add(scratch_);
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
  HostActivity scratch_;  ///< Reused, so that a long name needs no allocation for each span.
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

void for_each_host_span(const Job& job, std::size_t log, const SideTable& table, Warnings& warnings,
                        const std::function<void(const HostSpan&)>& take) {
  read_side_table(job.logs[log], table, warnings, [&](const SideRow& row) {
    const HostSpan span{.name = row.text("name"),
                        .start_ns = static_cast<std::int64_t>(row.number("start") - job.origin_ns()),
                        .duration_ns = row.number("duration"),
                        .thread = row.number_or_zero("thread"),
                        .depth = row.number_or_zero("depth"),
                        .rows = row.number_or_zero("rows"),
                        .gpu_ns = row.number_or_zero("gputime"),
                        .slowed_rows = row.number_or_zero("slowedrows"),
                        .slowed_gpu_ns = row.number_or_zero("slowedgputime")};
    if (job.filter.covers(span.start_ns)) take(span);
  });
}

void add_host_spans(Profile& profile, unsigned threads, std::size_t most_bars,
                    std::vector<Warnings>& warnings) {
  const Job& job = *profile.job;
  std::mutex mutex;
  HostTable all_calls;
  HostTable all_ranges;
  std::vector<std::vector<Lane>> lanes(job.logs.size());
  parallel_for(job.logs.size(), threads, [&](std::size_t log) {
    HostTable calls;
    HostTable ranges;
    LaneBuilder bars(most_bars / job.logs.size());
    for_each_host_span(job, log, api_calls_table, warnings[log],
                       [&](const HostSpan& span) { calls.add(span); });
    for_each_host_span(job, log, nvtx_ranges_table, warnings[log], [&](const HostSpan& span) {
      const std::string& name = ranges.add(span);
      const auto end_ns = span.start_ns + static_cast<std::int64_t>(span.duration_ns);
      if (most_bars > 0)
        bars.add({0, LaneKey::Type::range, span.thread, span.depth}, span.start_ns, end_ns, name);
    });

    const std::lock_guard lock(mutex);
    for (const HostActivity& call : calls.sorted()) all_calls.add(call);
    for (const HostActivity& range : ranges.sorted()) all_ranges.add(range);
    add_range_lanes(bars.take(), job.rank_of_log[log], profile, lanes[log]);
  });

  profile.api_calls = all_calls.sorted();
  profile.ranges = all_ranges.sorted();
  for (std::vector<Lane>& of_log : lanes)
    std::move(of_log.begin(), of_log.end(), std::back_inserter(profile.lanes));
  std::stable_sort(profile.lanes.begin(), profile.lanes.end(), [](const Lane& a, const Lane& b) {
    return std::pair(a.rank, !a.ranges) < std::pair(b.rank, !b.ranges);
  });
}

}  // namespace cuprofile::cli
