#include <fmt/format.h>

#include <span>

#include "cli/analysis/findings.hpp"
#include "cli/analysis/job_warnings.hpp"
#include "cli/analysis/metrics.hpp"
#include "cli/output/safe_text.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/units.hpp"
#include "cli/report/formats.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t most_lines = 16;
constexpr std::size_t most_findings = 5;
constexpr std::size_t most_places_of_kernel = 3;

const Cells time_headings = {"Time(%)", "Time", "Calls", "Avg", "Min", "Max"};

std::string time_of(std::uint64_t ns) { return format_time(static_cast<double>(ns)); }

double share_of(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

Cells time_cells(double share, const std::string& total, std::uint64_t calls, const Times& times) {
  return {format_percent(share, 2), total, concat(calls), format_time(times.mean_ns()), time_of(times.min_ns),
          time_of(times.max_ns)};
}

bool is_estimate(const Activity& activity) { return activity.times.calls != activity.calls(); }

std::string marked_time(const Activity& activity, double ns) {
  return (activity.slowed() ? "*" : is_estimate(activity) ? "~" : "") + format_time(ns);
}

class TextReport {
 public:
  TextReport(const Profile& profile, std::size_t width, bool all)
      : profile_(profile), width_(width), all_(all) {}

  std::string render() {
    add_title();
    add_activities();
    add_copies();
    add_gpus();
    add_ranks();
    add_counters();
    add_metrics();
    add_source_lines();
    add_api_calls();
    add_ranges();
    add_findings();
    return std::move(text_);
  }

 private:
  void add_title() {
    const Job& job = *profile_.job;
    std::string title = concat(count_of(profile_.rows, "row"), " in ", count_of(job.logs.size(), "log"));
    if (job.ranks.size() > 1 && job.ranks.front().number)
      title += " of " + count_of(job.ranks.size(), "rank");
    if (const auto& notes = job.logs.front().notes; notes && !notes->command.empty())
      title += ": " + join(notes->command, " ");
    text_ += wrap("", title, width_);
  }

  void add_activities() {
    Table own(time_headings, "Name");
    Table slowed(time_headings, "Name");
    bool estimates = false;
    for (const Activity& activity : profile_.activities) {
      const std::string total = marked_time(activity, activity.total_ns());
      (activity.slowed() ? slowed : own)
          .add(time_cells(activity.share, total, activity.calls(), activity.times), activity.name);
      estimates = estimates || is_estimate(activity);
    }
    text_ +=
        section(profile_.times_job ? "GPU activities, with the times of the second run" : "GPU activities",
                own, width_);
    if (estimates)
      text_ += wrap("~ ", "The mean of the launches with true times, multiplied by all calls.", width_);
    text_ += section("Kernels with only slowed times", slowed, width_);
    if (slowed.empty()) return;
    text_ += wrap("* ",
                  "Slowed by counting. For true times, give --times the logs of a run without counters, or "
                  "count only some launches: 'counterbudget 2' in the config.",
                  width_);
  }

  void add_copies() {
    Table table({"Bytes", "Avg size", "Bandwidth"}, "Name");
    for (const Activity& activity : profile_.activities) {
      if (const auto rate = activity.bytes_per_second()) {
        const Sum& bytes = activity.sums.bytes;
        table.add(
            {format_bytes(bytes.total()), format_bytes(bytes.mean().value_or(0)), format_bandwidth(*rate)},
            activity.name);
      }
    }
    add("Copies", table);
  }

  void add_gpus() {
    std::vector<const Gpu*> gpus;
    for (const Gpu& gpu : profile_.gpus) {
      if (gpu.rows > 0 || profile_.gpus.size() > 1) gpus.push_back(&gpu);
    }
    const auto busy = [](const Gpu* gpu) {
      return share_of(gpu->busy_ns + gpu->slowed_ns, gpu->span_ns.value_or(0));
    };
    const bool cut = !all_ && gpus.size() > most_lines;
    if (cut)
      std::stable_sort(gpus.begin(), gpus.end(),
                       [&](const Gpu* a, const Gpu* b) { return busy(a) < busy(b); });

    Table table({"Busy", "*Counting", "Span", "<Host", "<Used by"}, "GPU");
    std::size_t unplaced = 0;
    for (const Gpu* gpu : gpus) {
      const std::uint64_t span = gpu->span_ns.value_or(0);
      const std::string busy_share = gpu->span_ns     ? format_percent(share_of(gpu->busy_ns, span))
                                     : gpu->rows == 0 ? "idle"
                                                      : "";
      const bool named = profile_.gpu_ranks().size() > 1 || profile_.gpu_ranks().front().number;
      table.add({busy_share, gpu->slowed_ns > 0 ? format_percent(share_of(gpu->slowed_ns, span)) : "",
                 gpu->span_ns ? time_of(span) : "", gpu->host,
                 named ? name_ranks(profile_.gpu_ranks(), gpu->ranks) : ""},
                gpu->index ? concat(*gpu->index, " ", gpu->name) : "unknown");
      if (gpu->rows > 0 && !gpu->span_ns) ++unplaced;
    }
    if (unplaced < gpus.size()) add(cut ? "GPUs, the least busy first" : "GPUs", table);
    if (unplaced > 0)
      text_ += '\n' + wrap("", "To see how busy a GPU was, add 'gpustarttimestamp' to the config.", width_);
  }

  void add_ranks() {
    Table table({"Imbalance", "Mean", "Slowest", "<Rank", "<Host"}, "Name");
    for (const Activity& activity : profile_.activities) {
      const auto imbalance = imbalance_of(activity);
      if (!imbalance) continue;
      const Rank& slowest = profile_.ranks_of(activity)[imbalance->slowest];
      table.add({"+" + format_percent(imbalance->excess()), marked_time(activity, imbalance->mean_ns),
                 marked_time(activity, imbalance->slowest_ns),
                 slowest.number ? concat(*slowest.number) : slowest.label, slowest.host},
                activity.name);
    }
    add("Across ranks", table);
  }

  void add_counters() {
    Table table(profile_.counters, "Name");
    for (const Activity& activity : profile_.activities) {
      if (activity.counters.empty()) continue;
      Cells cells;
      for (const std::string& counter : profile_.counters) {
        const auto value = activity.per_launch(counter);
        cells.push_back(value ? format_count(*value) : "");
      }
      table.add(cells, activity.name);
    }
    add(profile_.old_counters ? "Counters per launch (the old driver counted on a part of the GPU)"
                              : "Counters per launch",
        table);
  }

  void add_metrics() {
    Cells headings;
    for (const Metric& metric : metrics()) headings.emplace_back(metric.title);
    Table table(headings, "Name");
    for (const Activity& activity : profile_.activities) {
      Cells cells;
      for (const Metric& metric : metrics()) {
        const auto value = metric.value_of(activity);
        cells.push_back(!value              ? ""
                        : metric.is_percent ? format_percent(*value / 100)
                                            : format_count(*value));
      }
      if (!join(cells, "").empty()) table.add(cells, activity.name);
    }
    add("Efficiency", table);
  }

  void add_source_lines() {
    Cells headings = profile_.counters;
    headings.emplace_back("<Line");
    Table table(headings, "Name");
    for (const Activity& activity : profile_.activities) {
      const std::vector<const Place*> places = places_by_weight(activity);
      for (const Place* place :
           std::span(places).first(all_ ? places.size() : std::min(places.size(), most_places_of_kernel))) {
        Cells cells;
        for (const std::string& counter : profile_.counters) {
          const auto count = place->second.find(counter);
          cells.push_back(count == place->second.end() ? "" : concat(count->second));
        }
        // Findings and JSON have the whole path.
        cells.push_back(place->first.empty()
                            ? "none"
                            : fit_name(printable(place->first.substr(place->first.rfind('/') + 1)), 40));
        table.add(cells, activity.name);
      }
    }
    add("Source lines, over all counted launches", table);
  }

  void add_api_calls() {
    std::uint64_t all_ns = 0;
    for (const HostActivity& call : profile_.api_calls) all_ns += call.times.total_ns;
    Table table(time_headings, "Name");
    for (const HostActivity& call : profile_.api_calls) {
      const Times& times = call.times;
      table.add(time_cells(share_of(times.total_ns, all_ns), time_of(times.total_ns), times.calls, times),
                call.name);
    }
    add("API calls", table);
  }

  void add_ranges() {
    Table table({"GPU time", "Launches", "*Slowed time", "*Counted", "Ranges", "Host time"}, "Range");
    for (const HostActivity& range : profile_.ranges) {
      const bool slowed = range.slowed_rows > 0;
      table.add(
          {time_of(range.gpu_ns), concat(range.rows), slowed ? time_of(range.slowed_gpu_ns) : "",
           slowed ? concat(range.slowed_rows) : "", concat(range.times.calls), time_of(range.times.total_ns)},
          range.name);
    }
    add("NVTX ranges", table);
  }

  void add_findings() {
    const std::vector<Finding> findings = findings_of(profile_);
    if (findings.empty()) {
      if (!profile_.counters.empty()) text_ += "\nNo findings.\n";
      return;
    }
    text_ += "\nFindings\n";
    const std::size_t shown = all_ ? findings.size() : std::min(findings.size(), most_findings);
    for (std::size_t i = 0; i < shown; ++i) {
      const Finding& finding = findings[i];
      const std::string number = concat(i + 1, ". ");
      const std::string indent(number.size(), ' ');
      const std::string lead = concat(number, finding.title, " in ");
      constexpr std::size_t least_name = 20;
      text_ += lead +
               fit_name(printable(finding.activity->name),
                        std::max(width_, lead.size() + least_name) - lead.size()) +
               '\n';
      text_ += wrap(indent + "Cost:  ", describe_stake(finding), width_);
      text_ += wrap(indent + "Why:   ", finding.evidence, width_);
      if (!finding.place.empty()) {
        text_ +=
            wrap(indent + "Where: ",
                 concat(finding.place, ", with ", format_percent(finding.place_share, 0), " of it"), width_);
      }
      text_ += wrap(indent + "Cure:  ", finding.cure, width_);
    }
    mention_rest(findings.size() - shown);
  }

  void add(const std::string& heading, Table& table) {
    const std::size_t left_out = all_ ? 0 : table.keep_first(most_lines);
    text_ += section(heading, table, width_);
    mention_rest(left_out);
  }

  void mention_rest(std::size_t count) {
    if (count > 0) text_ += concat("... and ", count, " more, which --all shows\n");
  }

  const Profile& profile_;
  std::size_t width_;
  bool all_;
  std::string text_;
};

}  // namespace

std::string text_report(const Profile& profile, std::size_t width, bool all) {
  return TextReport(profile, width, all).render();
}

}  // namespace cuprofile::cli
