#include "cli/analysis/findings.hpp"
#include "cli/analysis/metrics.hpp"
#include "cli/report/formats.hpp"

namespace cuprofile::cli {
namespace {

constexpr int format_version = 1;

template <class Number>
double us(Number ns) {
  return static_cast<double>(ns) / 1000;
}

template <class Number>
std::optional<double> us(std::optional<Number> ns) {
  return ns ? std::optional(us(*ns)) : std::nullopt;
}

void write_times(const Times& times, std::uint64_t calls, JsonWriter& json) {
  json.field("calls", calls);
  json.field("total_us", us(times.total_for(calls)));
  json.field("mean_us", us(times.mean_ns()));
  json.field("min_us", us(times.min_ns));
  json.field("max_us", us(times.max_ns));
}

void write_rank(const Rank& rank, JsonWriter& json) {
  json.field("rank", rank.number);
  json.field("label", rank.label);
  json.field("host", unless_empty(rank.host));
}

void write_counters(const Activity& activity, JsonWriter& json) {
  json.key("counters").object([&] {
    for (const auto& [counter, sum] : activity.counters) json.field(counter, sum.mean());
  });
  json.key("metrics").object([&] {
    for (const Metric& metric : metrics()) {
      if (const auto value = metric.value_of(activity)) json.field(metric.key, *value);
    }
  });
  json.key("lines").objects(places_by_weight(activity), [&](const Place* place) {
    json.field("place", unless_empty(place->first));
    json.key("counters").object([&] {
      for (const auto& [counter, count] : place->second) json.field(counter, count);
    });
  });
}

void write_activity(const Profile& profile, const Activity& activity, bool with_ranks, JsonWriter& json) {
  json.field("name", activity.name);
  json.field("method", activity.method);
  json.field("kind", name_of(activity.kind));
  write_times(activity.times, activity.calls(), json);
  json.field("times", name_of(activity.time_source));
  json.field("timed_calls", activity.times.calls);
  json.field("percent", 100 * activity.share);
  if (const auto rate = activity.bytes_per_second()) {
    json.field("bytes", activity.sums.bytes.total());
    json.field("bytes_per_second", *rate);
  }
  write_counters(activity, json);

  const std::vector<Rank>& ranks = profile.ranks_of(activity);
  if (const auto imbalance = imbalance_of(activity)) {
    json.field("imbalance_percent", 100 * imbalance->excess());
    json.key("slowest").object([&] { write_rank(ranks[imbalance->slowest], json); });
  }
  if (!with_ranks) return;
  json.key("ranks").objects(activity.by_rank, [&](const auto& entry) {
    write_rank(ranks[entry.first], json);
    json.field("calls", entry.second.calls);
    json.field("total_us", us(activity.total_of(entry.second)));
  });
}

void write_gpu(const Profile& profile, const Gpu& gpu, JsonWriter& json) {
  json.field("index", gpu.index);
  json.field("name", gpu.name);
  json.field("host", unless_empty(gpu.host));
  json.key("ranks").array([&] {
    for (const std::size_t rank : gpu.ranks) json.value(profile.gpu_ranks()[rank].number);
  });
  json.field("rows", gpu.rows);
  if (!gpu.span_ns) return;
  json.field("span_us", us(*gpu.span_ns));
  json.field("busy_us", us(gpu.busy_ns));
  json.field("slowed_us", us(gpu.slowed_ns));
  json.field("busy_percent", 100 * us(gpu.busy_ns) / us(*gpu.span_ns));
}

void write_finding(const Finding& finding, JsonWriter& json) {
  json.field("kind", finding.kind);
  json.field("title", finding.title);
  json.field("name", finding.activity->name);
  json.field("cost", describe_stake(finding));
  json.field("stake_us", us(finding.stake_ns));
  json.field("wasted", finding.wasted_unit.empty() ? std::nullopt : std::optional(finding.wasted));
  json.field("wasted_unit", unless_empty(finding.wasted_unit));
  json.field("evidence", finding.evidence);
  json.field("place", unless_empty(finding.place));
  json.field("cure", finding.cure);
}

}  // namespace

void write_json(const Profile& profile, std::size_t with_ranks, JsonWriter& json) {
  const Job& job = *profile.job;
  json.object([&] {
    json.field("format", format_version);
    const std::optional<Notes>& notes = job.logs.front().notes;
    json.key("command").values(notes ? notes->command : std::vector<std::string>());
    json.field("rows", profile.rows);
    std::size_t log = 0;
    json.key("logs").objects(job.logs, [&](const LogFile& file) {
      json.field("path", file.name);
      write_rank(job.rank_of(log), json);
      json.field("rows", profile.rows_of_log[log++]);
    });
    std::size_t written = 0;
    json.key("activities").objects(profile.activities, [&](const Activity& activity) {
      write_activity(profile, activity, written++ < with_ranks, json);
    });
    json.key("gpus").objects(profile.gpus, [&](const Gpu& gpu) { write_gpu(profile, gpu, json); });
    json.key("api_calls").objects(profile.api_calls, [&](const HostActivity& call) {
      json.field("name", call.name);
      write_times(call.times, call.times.calls, json);
    });
    json.key("ranges").objects(profile.ranges, [&](const HostActivity& range) {
      json.field("name", range.name);
      write_times(range.times, range.times.calls, json);
      json.field("rows", range.rows);
      json.field("gpu_us", us(range.gpu_ns));
      json.field("slowed_rows", range.slowed_rows);
      json.field("slowed_gpu_us", us(range.slowed_gpu_ns));
    });
    json.key("findings").objects(findings_of(profile), [&](const Finding& finding) {
      write_finding(finding, json);
    });
    json.key("warnings").values(job.warnings);
  });
}

}  // namespace cuprofile::cli
