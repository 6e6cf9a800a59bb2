#include "cli/time/idle_findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "cli/output/units.hpp"
#include "cli/render/figures.hpp"
#include "cli/time/advice.hpp"
#include "common/format/side_tables.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

/// For each rank. Less than this is noise, or not worth anyone's time.
constexpr double least_ns = 10e6;

// Most loops read a loss or a flag in each step, which costs little unless the step is tiny.
constexpr double least_reads_per_step = 3;
constexpr double least_share_after_reads = 0.1;  // Of the tiny gaps.
constexpr double most_bytes_of_a_read = 4096;

/// Empty if the logs have host stacks, which then either name the line or cannot.
std::string how_to_find_line(const Profile& profile) {
  const auto has_stacks = [](const LogFile& log) { return log.beside(host_stacks_table.suffix).has_value(); };
  const Job& job = profile.times_job ? *profile.times_job : *profile.job;
  return std::ranges::any_of(job.logs, has_stacks) ? "" : concat(" This names the line", rerun_with(job));
}

std::string cure_for(const Profile& profile, const IdleGroup& gaps) {
  const auto is_in = [&](std::string_view word) {
    return gaps.kind == Cause::api && contains(gaps.cause, word);
  };
  if (gaps.kind == Cause::mpi) return std::string(cure_for_exchanges);
  if (is_in("Malloc") || is_in("Alloc") || is_in("Free")) return std::string(cure_for_allocations);
  if (is_in("Memcpy") || is_in("Synchronize")) return std::string(cure_for_waits(framework_of(profile)));
  if (is_in("Module") || is_in("Library") || is_in("Launch")) return std::string(cure_for_loading_code);
  return concat(cure_for_host_work, how_to_find_line(profile));
}

std::string count_gaps(const IdleGroup& gaps) {
  if (gaps.gaps.is_absent()) return "gaps";
  return fmt::format("{}{:.0f} {}", gaps.gaps.mark(), gaps.gaps.value, gaps.gaps.value == 1 ? "gap" : "gaps");
}

/// Small copies to the host, after each of which the GPU has nothing queued. They also leave the launches
/// that follow no time to get ahead, so all tiny gaps are at stake; and no graph can capture such a step.
std::optional<Finding> blocking_reads(const Profile& profile, const IdleGroup& tiny_gaps,
                                      const Figure& own_ns) {
  constexpr std::string_view read = "memcpyDtoH";
  constexpr double shortest_round_trip_ns = 5000;
  RowSums reads;
  for (const Activity& activity : profile.activities) {
    if (activity.name.starts_with(read)) reads += activity.sums;
  }
  double waits = 0;
  double tiny_after_reads_ns = 0;
  for (const IdleGroup& group : profile.idle) {
    if (!group.before.starts_with(read) || group.ns.value <= shortest_round_trip_ns * group.gaps.value)
      continue;
    waits += group.gaps.value;
    tiny_after_reads_ns += group.kind == Cause::launches ? group.ns.value : 0;
  }
  const TimeUse& use = profile.time_use;
  const double steps = profile.steps
                           ? static_cast<double>(use.tracks) *
                                 (profile.steps->count.value - static_cast<double>(profile.steps->warm_up))
                           : 1;
  const double per_step = waits / steps;
  const double least_share = per_step < least_reads_per_step ? 0.5 : least_share_after_reads;
  if (reads.bytes.mean().value_or(0) > most_bytes_of_a_read ||
      tiny_after_reads_ns < least_share * tiny_gaps.ns.value || !matters(own_ns, use))
    return std::nullopt;
  return Finding{.kind = "blocking_reads",
                 .title = "Blocking reads",
                 .evidence = fmt::format(
                     "the host waits for {}{:.{}f} small {} from the GPU{}, so launches cannot queue "
                     "up, and tiny gaps take {}",
                     use.is_estimated() ? "~" : "", per_step, per_step < 0.95 ? 1 : 0,
                     std::round(per_step) == 1 ? "copy" : "copies", profile.steps ? " in each step" : "",
                     share_of_run(tiny_gaps.ns, use)),
                 .cure = concat(cure_for_waits(framework_of(profile)), how_to_find_line(profile)),
                 .stake_ns = own_ns.value,
                 .culprit = "after blocking reads"};
}

std::optional<Finding> on_tiny_gaps(const Profile& profile, const IdleGroup& gaps) {
  const TimeUse& use = profile.time_use;
  const Figure own_ns = gaps.ns - use.tracing_ns.value;
  if (std::optional<Finding> reads = blocking_reads(profile, gaps, own_ns)) return reads;
  if (!matters(own_ns, use, least_share_of_launch_gaps)) return std::nullopt;
  const double mean_ns = gaps.ns.value / gaps.gaps.value;
  constexpr double longest_mean_of_queued_ns = 2000;
  return Finding{.kind = "launch_bound",
                 .title = "Bound by launches",
                 .evidence = fmt::format("{} of {} on average take {}", count_gaps(gaps),
                                         format_time(mean_ns), share_of_run(gaps.ns, use)),
                 .cure = std::string(
                     mean_ns > longest_mean_of_queued_ns
                         ? cure_for_launches(framework_of(profile))
                         : "Fuse small kernels, or give each more work. A GPU leaves such gaps even between "
                           "launches that are queued."),
                 .stake_ns = own_ns.value,
                 .culprit = "in tiny gaps"};
}

/// The windows of `tracesample` can be too few to tell how often the GPU waits, and still show that it does.
std::optional<Finding> on_uncertain_gaps(const Profile& profile, const std::vector<IdleGroup>& causes) {
  const TimeUse& use = profile.time_use;
  const auto is_long = [](const IdleGroup& gaps) {
    return gaps.kind != Cause::launches && gaps.kind != Cause::counting;
  };
  const auto gaps = std::ranges::find_if(causes, is_long);
  if (gaps == causes.end() || gaps->kind == Cause::untraced || !use.is_estimated() ||
      !matters(gaps->ns.value, use))
    return std::nullopt;
  double long_ns = use.idle_ns.value;
  for (const IdleGroup& other : causes) long_ns -= is_long(other) ? 0 : other.ns.value;
  return Finding{
      .kind = "suspect_idle",
      .title = "Probably long waits for the host",
      .evidence =
          concat("some windows have gaps of up to ", format_time(static_cast<double>(gaps->longest.length())),
                 ", the most between ", profile.short_name(gaps->before), " and ",
                 profile.short_name(gaps->after), ", but the windows are too few to tell how often"),
      .cure = concat("Look for a checkpoint, or other work that comes every so many steps. This traces "
                     "all of the run, and names the line",
                     // A site may have exported another config, which a plain `run` would keep.
                     rerun_with(*profile.job, "-c overview")),
      .stake_ns = std::max(long_ns, gaps->ns.value),
      .at = gaps->longest,
      .idle_cause = gaps->kind,
      .idle_name = gaps->cause,
      .culprit = "in long waits for the host"};
}

std::optional<Finding> on_long_gaps(const Profile& profile, const IdleGroup& gaps) {
  if (gaps.kind == Cause::counting || !matters(gaps.ns, profile.time_use)) return std::nullopt;
  const bool was_seen = gaps.kind != Cause::untraced;
  // Longer ones may lie between the windows.
  const char* bound = !profile.time_use.is_estimated() ? " of up to "
                      : was_seen                       ? " of which the longest seen is "
                                                       : " of up to ~";
  return Finding{
      .kind = "idle_gap",
      .title = "Idle while the host is " + describe_cause(gaps),
      .evidence = concat(
          count_gaps(gaps),
          gaps.longest.length() > 0 ? bound + format_time(static_cast<double>(gaps.longest.length())) : "",
          gaps.gaps.value == 1 ? " takes " : " take ", share_of_run(gaps.ns, profile.time_use),
          was_seen ? concat("; the most is between ", profile.short_name(gaps.before), " and ",
                            profile.short_name(gaps.after))
                   : "; most of that lies between the windows of tracesample"),
      .cure = cure_for(profile, gaps),
      .stake_ns = gaps.ns.value,
      .at = gaps.longest,
      .culprit = "while the host is " + describe_cause(gaps)};
}

}  // namespace

bool matters(const Figure& ns, const TimeUse& use, double share) {
  return use.tracks > 0 && ns.lowest() >= share * use.after_start_up_ns() &&
         ns.lowest() >= least_ns * static_cast<double>(use.tracks);
}

std::string share_of_run(const Figure& ns, const TimeUse& use) {
  return describe(ns * (100 / use.after_start_up_ns()), Unit::percent) + " of the time after start-up";
}

bool runs_at_own_pace(const TimeUse& use) {
  return use.counting_ns.value <= least_share_of_run * use.after_start_up_ns();
}

std::optional<Figure> busy_share_against_rows(const Profile& profile) {
  constexpr double most_difference = 0.2;
  Figure busy_ns;
  Figure span_ns;
  for (const Gpu& gpu : profile.gpus) {
    if (!gpu.from_sums) continue;
    busy_ns += gpu.busy_ns + gpu.slowed_ns + gpu.communication_ns;
    span_ns += gpu.span_ns;
  }
  const Figure share = busy_ns / span_ns;
  const TimeUse& use = profile.time_use;
  if (share.is_absent() || use.after_start_up_ns() == 0) return std::nullopt;
  const double of_rows = 1 - use.idle_ns.value / use.after_start_up_ns();
  const bool are_most = 2 * use.whole_ns().value > span_ns.value;
  return !are_most && std::abs(share.value - of_rows) > most_difference ? std::optional(share) : std::nullopt;
}

std::vector<Finding> idle_findings(const Profile& profile) {
  std::vector<Finding> findings;
  if (!runs_at_own_pace(profile.time_use) || busy_share_against_rows(profile)) return findings;
  const std::vector<IdleGroup> causes = idle_by_cause(profile);
  for (const IdleGroup& gaps : causes) {
    std::optional<Finding> finding =
        gaps.kind == Cause::launches ? on_tiny_gaps(profile, gaps) : on_long_gaps(profile, gaps);
    if (!finding) continue;
    finding->idle_cause = gaps.kind;
    finding->idle_name = gaps.cause;
    findings.push_back(std::move(*finding));
  }
  if (std::optional<Finding> suspicion = findings.empty() ? on_uncertain_gaps(profile, causes) : std::nullopt)
    findings.push_back(std::move(*suspicion));
  return findings;
}

void add_slow_launches(const Profile& profile, double ns, std::vector<Finding>& findings) {
  if (ns == 0) return;
  const TimeUse& use = profile.time_use;
  const std::string longer =
      concat("longer gaps in which the host is launching take ", share_of_run(Figure::estimate(ns, 0), use));
  const auto tiny = std::ranges::find(findings, std::optional(Cause::launches), &Finding::idle_cause);
  if (tiny != findings.end()) {
    tiny->stake_ns = tiny->stake_ns.value_or(0) + ns;
    tiny->evidence += concat("; ", longer);
    return;
  }
  double own_ns = ns - use.tracing_ns.value;
  for (const IdleGroup& gaps : profile.idle) own_ns += gaps.kind == Cause::launches ? gaps.ns.value : 0;
  if (!matters(own_ns, use, least_share_of_launch_gaps)) return;
  findings.push_back({.kind = "launch_bound",
                      .title = "Bound by launches",
                      .evidence = concat("beside tiny ones, ", longer),
                      .cure = std::string(cure_for_launches(framework_of(profile))),
                      .stake_ns = own_ns,
                      .idle_cause = Cause::launches,
                      .culprit = "between launches"});
}

void join_gaps_of_slow_launches(const Profile& profile, std::vector<Finding>& findings) {
  constexpr double longest_mean_ns = 5.0 * longest_launch_gap_ns;
  const auto launches = std::ranges::find(findings, std::string_view("launch_bound"), &Finding::kind);
  const auto gaps = std::ranges::find(findings, std::optional(Cause::host), &Finding::idle_cause);
  if (launches == findings.end() || gaps == findings.end()) return;
  IdleGroup all;
  for (const IdleGroup& group : profile.idle) {
    if (group.kind == Cause::host) all += group;
  }
  if (gaps->stake_ns > launches->stake_ns || all.ns.value > longest_mean_ns * all.gaps.value) return;
  launches->stake_ns = launches->stake_ns.value_or(0) + gaps->stake_ns.value_or(0);
  launches->evidence +=
      concat(", and ", count_gaps(all), " of ", format_time(all.ns.value / all.gaps.value), " another ",
             format_percent(all.ns.value / profile.time_use.after_start_up_ns(), 0));
  findings.erase(gaps);
}

std::string describe_cause(const IdleGroup& group) {
  if (group.kind == Cause::host && group.is_measured_host) return "in its own code";
  if (group.kind == Cause::host || group.kind == Cause::untraced) return "launching nothing";
  return group.kind == Cause::range ? concat("in the range '", group.cause, "'") : "in " + group.cause;
}

std::vector<IdleGroup> idle_by_cause(const Profile& profile) {
  std::vector<IdleGroup> causes;
  std::map<std::pair<Cause, std::string_view>, std::size_t> places;
  for (const IdleGroup& group : profile.idle) {
    // What no window saw has no known cause either.
    const bool is_host = group.kind == Cause::untraced || group.kind == Cause::host;
    const auto [place, is_new] =
        places.try_emplace(is_host ? std::pair(Cause::host, std::string_view())
                                   : std::pair(group.kind, std::string_view(group.cause)),
                           causes.size());
    if (is_new) {
      causes.push_back(group);
    } else {
      causes[place->second] += group;
    }
  }
  for (IdleGroup& cause : causes) {
    const bool has_long_ones = cause.kind == Cause::untraced || cause.kind == Cause::host;
    for (Figure* sum : {&cause.ns, &cause.gaps}) {
      if (has_long_ones && sum->standing == Standing::at_least)
        *sum = Figure::estimate(sum->value, sum->error);
    }
  }
  std::ranges::stable_sort(causes, std::greater(), [](const IdleGroup& group) { return group.ns.value; });
  return causes;
}

}  // namespace cuprofile::cli
