#include <array>
#include <vector>

#include "cli/output/units.hpp"
#include "cli/profile/shared_columns.hpp"
#include "cli/render/figures.hpp"
#include "cli/verdict/verdict.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

constexpr double least_rare_bar = 0.001;

/// Which time the figures cover, if that is not simply the run.
void add_limits(const Profile& profile, Section& section) {
  const TimeUse& use = profile.time_use;
  const auto say = [&](const std::string& text) { section.headlines.push_back({"Note", text}); };
  const std::string until =
      profile.shared_until_ns
          ? format_time(since_first_row(profile, *profile.shared_until_ns)) + " after the first row"
          : "";
  if (!profile.loss.empty()) {
    const bool has_ranks = profile.gpu_ranks().size() > 1;
    say(concat(
        "Totals with > lack a part of the run: ", profile.loss, ".",
        until.empty() ? "" : concat(" They cover ", has_ranks ? "all ranks" : "it", " until ", until, "."),
        !has_ranks               ? ""
        : !profile.ranks_compare ? " Ranks are not compared."
        : until.empty()          ? ""
                                 : " Ranks are compared until then."));
  }
  if (profile.summed_calls > 0) {
    say(concat("Totals, counters and busy shares are ", profile.loss.empty() ? "of the whole run, " : "",
               "from the sums of ", profile.summed_calls,
               " launches. Bars, steps, gaps, overlap and the timeline cover only the ",
               count_of(profile.rows, "row"), " that were kept."));
  }
  if (use.is_estimated() || std::ranges::any_of(profile.activities, &Activity::scaled))
    say("Only windows of the run were traced. Figures with ~ are estimates for all of it.");
  if (use.paused_ns > 0) {
    say(concat("The program paused the profiler for ",
               format_time(use.paused_ns / static_cast<double>(use.tracks)), ". That time is in no figure."));
  }
  const bool lacks_starts = std::ranges::any_of(
      profile.gpus, [](const Gpu& gpu) { return gpu.span_ns.is_absent() && gpu.span_ns.reason.empty(); });
  if (use.tracks == 0 && profile.rows > 0 && profile.job->filter.keeps_gaps() && lacks_starts)
    say("To see steps, idle time and how busy a GPU was, add 'gpustarttimestamp' to the config.");
}

void add_own_cost(const TimeUse& use, Section& section) {
  constexpr double least_share = 0.03;
  const auto tracks = static_cast<double>(use.tracks);
  if (use.tracks == 0) return;
  if (use.slowed_windows.lowest() >= least_share * tracks) {
    section.headlines.push_back(
        {"Profiler",
         concat("The job is ", describe(use.slowed_windows * (100 / tracks), Unit::percent),
                " slower in the traced windows than between them, by the pace of its launches. The "
                "median step is that of the windows")});
  } else if (use.tracing_ns.value >= least_share * use.after_start_up_ns() && use.tracing_ns.value > 0) {
    section.headlines.push_back(
        {"Profiler",
         concat("Tracing causes ~", format_time(use.tracing_ns.value / tracks), " of the idle time (",
                format_percent(use.tracing_ns.value / use.after_start_up_ns(), 0),
                " of the time after start-up) by an estimate that may be off by half. No stake below "
                "includes it")});
  }
}

}  // namespace

/// The verdict, and where the time went. With several ranks or GPUs, these are their means.
Section time_use_section(const Profile& profile, Extent) {
  struct Part {
    const char* key;
    const char* label;
    Figure TimeUse::*ns;
  };
  constexpr std::array<Part, 7> parts{{{"start_up_us", "Start-up", &TimeUse::start_up_ns},
                                       {"kernels_us", "Kernels", &TimeUse::kernels_ns},
                                       {"copies_us", "Copies", &TimeUse::copies_ns},
                                       {"communication_us", "Communication", &TimeUse::communication_ns},
                                       {"counting_us", "Counting", &TimeUse::counting_ns},
                                       {"idle_us", "Idle", &TimeUse::idle_ns},
                                       {"wind_down_us", "Wind-down", &TimeUse::wind_down_ns}}};
  const TimeUse& use = profile.time_use;
  const double whole_ns = use.whole_ns().value;
  const std::string verdict = verdict_of(profile);
  Section section{.key = "time", .layout = Layout::record, .shown = Shown::nowhere};
  if (!verdict.empty()) section.headlines.push_back({"", verdict});

  const std::vector<TimeUse> rows(whole_ns > 0 ? 1 : 0, use);
  const auto add = column_adder(section, rows);
  const auto mean = [&](const Figure& ns) { return ns / static_cast<double>(use.tracks); };
  add("verdict", "", Unit::text, [&](const TimeUse&) { return Cell(verdict); });
  add("whole_us", "", Unit::time, [&](const TimeUse&) { return mean(use.whole_ns()); });
  for (const Part& part : parts) {
    const Figure& ns = use.*part.ns;
    add(part.key, "", Unit::time, [&](const TimeUse&) { return mean(ns); });
    const bool is_rare = part.ns == &TimeUse::counting_ns || part.ns == &TimeUse::wind_down_ns;
    if (rows.empty() || (is_rare && ns.value < least_rare_bar * whole_ns)) continue;
    section.headlines.push_back(
        {part.label, concat(ns.mark(), format_time(mean(ns).value)), ns.value / whole_ns});
  }
  add("paused_us", "", Unit::time, [&](const TimeUse&) { return mean(use.paused_ns); });
  add("tracing_us", "", Unit::time, [&](const TimeUse&) { return mean(use.tracing_ns); });
  add("slowed_windows_percent", "", Unit::percent, [&](const TimeUse&) {
    return use.slowed_windows.value > 0 ? Cell(100 * mean(use.slowed_windows)) : Cell();
  });
  add("until_us", "", Unit::time, [&](const TimeUse&) {
    return profile.shared_until_ns ? Cell(since_first_row(profile, *profile.shared_until_ns)) : Cell();
  });
  add("estimated", "", Unit::text, [&](const TimeUse&) { return flag_cell(use.is_estimated()); });
  add("rows_only", "", Unit::text,
      [&](const TimeUse&) { return flag_cell(profile.summed_calls > 0 || !profile.loss.empty()); });
  add_limits(profile, section);
  add_own_cost(use, section);
  return section;
}

}  // namespace cuprofile::cli
