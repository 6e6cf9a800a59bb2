// The stacks' part in the findings: they add those that name a line, and sharpen those of the rows.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <span>

#include "cli/features/host/cures.hpp"
#include "cli/features/host/outputs.hpp"
#include "cli/output/units.hpp"
#include "cli/time/advice.hpp"
#include "cli/time/idle_findings.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli::host_stacks {
namespace {

constexpr double least_share_of_a_place = 0.25;
constexpr double least_share_of_a_caller = 0.5;
constexpr double least_share_of_trials = 0.02;

/// A finding whose headline waits until its stake is settled.
struct LineFinding {
  Finding finding;
  std::string waits_for;  ///< "tokenize, train.py:16, which runs Python"; empty to keep the usual headline.
  bool has_own_cure = false;
  double trials_ns = 0;  ///< At stake too, though the GPU does not wait then.
};

/// Without debug information, its place is only a binary.
bool names_a_line(const Finding& finding) { return contains(file_name_of(finding.place), ":"); }

/// The lines of one function that drain the GPU.
struct DrainingFunction {
  const WaitSite* top = nullptr;
  WaitCalls calls;
};

std::vector<DrainingFunction> draining_functions(const HostProfile& host) {
  std::map<std::pair<std::string_view, std::string_view>, DrainingFunction> by_function;
  for (const WaitSite& site : host.waits) {
    if (site.place.frame == nullptr || site.calls.drains == 0 || site.place.is_on_helper_thread) continue;
    DrainingFunction& function = by_function[{site.place.frame->function, site.place.frame->file}];
    if (function.top == nullptr || site.calls.drains > function.top->calls.drains) function.top = &site;
    function.calls += site.calls;
  }
  std::vector<DrainingFunction> functions;
  functions.reserve(by_function.size());
  for (const auto& [key, function] : by_function) functions.push_back(function);
  std::ranges::stable_sort(functions, std::greater(),
                           [](const DrainingFunction& f) { return f.calls.drains; });
  return functions;
}

/// The line that launches most of a kernel's or a copy's time, and its share; null if none is known.
std::pair<const Place*, double> main_launcher(const HostProfile& host, const Activity& work) {
  const auto stacks = host.launches.find(work.name);
  if (stacks == host.launches.end()) return {};
  const auto weight_of = launch_weight(stacks->second);
  std::map<std::string, std::pair<const Place*, double>> by_line;
  double all = 0;
  for (const LaunchStack& launch : stacks->second) {
    by_line.try_emplace(launch.place.text(), &launch.place, 0).first->second.second +=
        weight_of(launch.calls);
    all += weight_of(launch.calls);
  }
  const auto most =
      std::ranges::max_element(by_line, {}, [](const auto& line) { return line.second.second; });
  if (all == 0 || most->second.first->frame == nullptr) return {};
  return {most->second.first, most->second.second / all};
}

/// A program that comes as a library without its sources, as GROMACS does, was written by someone else.
bool is_in_installed_program(const HostProfile& host, const Activity& kernel) {
  const Place* place = main_launcher(host, kernel).first;
  return place != nullptr && place->frame->kind == FrameKind::native && place->frame->file.empty() &&
         contains(file_name_of(place->frame->binary), ".so");
}

class IdleFindings {
 public:
  IdleFindings(const HostProfile& host, const Profile& profile)
      : host_(host), profile_(profile), use_(profile.time_use), tracks_(static_cast<double>(use_.tracks)) {}

  void revise(std::vector<Finding>& findings) {
    double in_gaps_ns = 0;
    double between_launches_ns = 0;
    double launching_ns = 0;
    double turns_ns = 0;
    const auto sharing = std::ranges::find(findings, std::string_view("shared_gpu"), &Finding::kind);
    for (const HostCause& cause : with_small_copies_joined(find_host_causes(host_, use_))) {
      in_gaps_ns += cause.time.ns - cause.between_launches_ns;
      if (sharing != findings.end() && waits_for_its_turn(cause)) {
        turns_ns += cause.time.ns;
        between_launches_ns += cause.between_launches_ns;
        continue;
      }
      if (cause.is_launching) {
        launching_ns += cause.time.ns - cause.between_launches_ns;
        continue;
      }
      if (cause.chore == Chore::detecting_anomalies) anomaly_detection_ = lines_.size();
      lines_.push_back(of_cause(cause));
      between_launches_ns += cause.between_launches_ns;
    }
    if (sharing != findings.end()) keep_within_idle_time_of_gpus();
    if (turns_ns > 0) {
      sharing->stake_ns = sharing->stake_ns.value_or(0) + turns_ns;
      sharing->evidence += concat(", and wait for their turn for another ~",
                                  format_percent(turns_ns / use_.after_start_up_ns(), 0));
    }
    settle_long_gaps(findings, in_gaps_ns);
    add_slow_launches(profile_, launching_ns, findings);
    settle_tiny_gaps(findings, between_launches_ns, launching_ns > 0);
    const auto copies = std::ranges::find(findings, std::string_view("pageable_copies"), &Finding::kind);
    if (copies != findings.end()) take(findings, copies, "");
    join_those_of_one_line();
    for (LineFinding& line : lines_) findings.push_back(with_headline(std::move(line)));
  }

 private:
  void take(std::vector<Finding>& findings, std::vector<Finding>::iterator finding, std::string waits_for) {
    lines_.push_back({std::move(*finding), std::move(waits_for)});
    findings.erase(finding);
  }

  /// While one process leaves a shared GPU alone, it may work for another.
  void keep_within_idle_time_of_gpus() {
    double idle_share = 0;
    for (const Gpu& gpu : profile_.gpus) {
      if (gpu.span_ns.value > 0)
        idle_share =
            std::max(idle_share, 1 - (gpu.busy_ns.value + gpu.communication_ns.value) / gpu.span_ns.value);
    }
    const double most_ns = idle_share * use_.after_start_up_ns();
    if (!matters(most_ns, use_)) {
      lines_.clear();
      anomaly_detection_.reset();
    }
    for (LineFinding& line : lines_)
      line.finding.stake_ns = std::min(line.finding.stake_ns.value_or(0), most_ns);
  }

  /// Its own work does not run while it waits for that work, so another process has the GPU.
  bool waits_for_its_turn(const HostCause& cause) const {
    return cause.state == HostState::cuda && cause.chore == Chore::none && !makes_many_copies(cause, host_) &&
           (contains(cause.callee, "ynchronize") ||
            (contains(cause.callee, "Memcpy") && !matters(use_.pageable_ns, use_, 0)));
  }

  /// A function that copies its data piece by piece also sends it so.
  std::vector<HostCause> with_small_copies_joined(std::vector<HostCause> causes) const {
    const auto copies =
        std::ranges::find_if(causes, [&](const HostCause& cause) { return makes_many_copies(cause, host_); });
    if (copies == causes.end()) return causes;
    std::vector<HostCause> joined{*copies};
    for (const HostCause& cause : causes) {
      if (&cause == &*copies) continue;
      if (cause.state != HostState::mpi || cause.line == nullptr ||
          cause.line->function != copies->line->function || !is_in_brief_gaps(cause)) {
        joined.push_back(cause);
        continue;
      }
      joined.front().time += cause.time;
      joined.front().between_launches_ns += cause.between_launches_ns;
      joined.front().doing += concat(", and for ", cause.line->where(), cause.doing);
    }
    return joined;
  }

  LineFinding of_cause(const HostCause& cause) const {
    IdleTime time;
    for (const IdleStack* idle : cause.stacks) time += idle->time;
    // Under `mpitrace`, the bars have such gaps as communication.
    const bool is_communication =
        cause.state == HostState::mpi && 2 * use_.communication_ns.value >= cause.time.ns;
    return {{.kind = cause.chore == Chore::detecting_anomalies ? "anomaly_detection" : "host_line",
             .title = concat("Waiting for ", cause.place),
             .evidence = cause.evidence,
             .cure = cure_for(cause, host_, profile_),
             .place = cause.line != nullptr ? cause.line->where(true) : "",
             .place_share = cause.line_ns / cause.time.ns,
             .stake_ns = cause.time.ns,
             .at = time.longest,
             .idle_cause = is_communication ? std::optional(Cause::mpi) : std::nullopt,
             .idle_name = std::string(words_of(cause.chore).compiler),
             .culprit = concat(cause.state == HostState::mpi ? "for other ranks in " : "for ", cause.place),
             .relative_error = cause.time.figure().error / cause.time.ns},
            cause.place + cause.doing,
            cause.chore != Chore::none || cause.state == HostState::gc,
            time_of_trials(cause)};
  }

  /// A tuner also keeps the GPU busy with its trials, which are the rest of what the slow steps cost.
  double time_of_trials(const HostCause& cause) const {
    const bool tunes =
        cause.is_convolution || cause.chore == Chore::cudnn_planning || cause.chore == Chore::triton_tuning;
    double idle_ns = 0;
    for (const IdleStack& idle : host_.idle) idle_ns += idle.time.in_slow_steps.ns;
    if (!tunes || !profile_.steps || idle_ns == 0) return 0;
    const double busy_ns = tracks_ * profile_.steps->slow_excess_ns.value - idle_ns;
    return std::max(0.0, busy_ns) * ns_of(cause, in_slow_steps) / idle_ns;
  }

  /// Findings that name no line make way where those that do explain half of their gaps.
  void settle_long_gaps(std::vector<Finding>& findings, double explained_ns) const {
    const auto is_on_long_gaps = [](const Finding& f) {
      return f.idle_cause && f.idle_cause != Cause::launches;
    };
    double all_ns = 0;
    for (const Finding& finding : findings)
      all_ns += is_on_long_gaps(finding) ? finding.stake_ns.value_or(0) : 0;
    std::erase_if(findings, [&](const Finding& finding) {
      return is_on_long_gaps(finding) &&
             (2 * explained_ns >= all_ns ||
              !matters(finding.stake_ns.value_or(0) * (1 - explained_ns / all_ns), use_));
    });
    for (Finding& finding : findings) {
      if (!is_on_long_gaps(finding) || explained_ns == 0) continue;
      finding.stake_ns = finding.stake_ns.value_or(0) * (1 - explained_ns / all_ns);
      finding.evidence += ", and another finding has a part of that";
    }
  }

  /// Tiny gaps go to host work that launches nothing, then to lines that drain the GPU, and only what is left
  /// to the launches themselves.
  void settle_tiny_gaps(std::vector<Finding>& findings, double explained_ns, bool has_slow_launches) {
    const std::vector<DrainingFunction> functions = draining_functions(host_);
    const double own_ns = std::max(0.0, host_.short_gaps_ns - use_.tracing_ns.value - explained_ns);
    const auto tiny = std::ranges::find(findings, std::optional(Cause::launches), &Finding::idle_cause);
    if (anomaly_detection_) {
      // Anomaly detection reads a NaN flag after each gradient, so no launch can queue up.
      Finding& detection = lines_[*anomaly_detection_].finding;
      detection.stake_ns = detection.stake_ns.value_or(0) + own_ns;
      if (tiny != findings.end()) findings.erase(tiny);
      return;
    }
    const bool are_reads = tiny != findings.end() && tiny->kind == "blocking_reads";
    const std::size_t first_drain = lines_.size();
    double drained_ns = 0;
    for (const DrainingFunction& function : functions) {
      if (are_reads || own_ns == 0) break;
      const double ns =
          std::min(function.calls.refill_ns * own_ns / host_.short_gaps_ns, own_ns - drained_ns);
      if (!is_worth_a_finding({ns, 0, function.calls.seen}, use_, least_share_of_run)) continue;
      drained_ns += ns;
      lines_.push_back(of_drains(function, ns));
    }
    // Where most tiny gaps follow a drain at once, the others come before the queue has filled again.
    const bool are_all_from_drains = drained_ns > 0 && 2 * drained_ns >= own_ns;
    if (are_all_from_drains) {
      for (LineFinding& line : std::span(lines_).subspan(first_drain))
        line.finding.stake_ns = line.finding.stake_ns.value_or(0) * own_ns / drained_ns;
    }
    if (tiny == findings.end()) return;

    tiny->stake_ns = std::max(0.0, tiny->stake_ns.value_or(0) - explained_ns - drained_ns);
    const bool is_explained =
        explained_ns + drained_ns > 0 &&
        !matters(*tiny->stake_ns, use_, are_reads ? least_share_of_run : least_share_of_launch_gaps);
    if (is_explained || are_all_from_drains) {
      findings.erase(tiny);
    } else if (are_reads && !functions.empty()) {
      double drains = 0;
      for (const DrainingFunction& function : functions) drains += function.calls.drains;
      const DrainingFunction& most = functions.front();
      tiny->place = most.top->place.frame->where(true);
      tiny->place_share = most.top->calls.drains / drains;
      take(findings, tiny, 2 * most.calls.drains >= drains ? drains_it(most) : "");
    } else {
      name_launching_line(*tiny, has_slow_launches ? after_start_up : between_launches,
                          has_slow_launches ? use_.idle_ns.value : host_.short_gaps_ns);
      take(findings, tiny, "");
    }
  }

  std::string drains_it(const DrainingFunction& function) const {
    const WaitCalls& calls = function.calls;
    const std::string mark = calls.variance > 0 ? "about " : "";
    const double a_step = host_.steps > 0 ? calls.calls / host_.steps : 0;
    const std::string often = a_step >= 1.5  ? fmt::format("{}{:.0f} times a step", mark, a_step)
                              : a_step > 0.9 ? "in each step"
                                             : fmt::format("{}{:.0f} times", mark, calls.calls / tracks_);
    return concat(function.top->place.text(),
                  calls.calls > function.top->calls.calls ? " and other lines there, which drain it "
                                                          : ", which drains it ",
                  often);
  }

  LineFinding of_drains(const DrainingFunction& function, double ns) const {
    const WaitSite& site = *function.top;
    return {
        {.kind = "drain",
         .title = concat("Waiting for ", site.place.text()),
         .evidence = fmt::format("it {}; the GPU runs dry each time, and the next launches come one by one",
                                 site.kind == SiteKind::copy ? "makes a blocking copy" : "synchronizes"),
         .cure = std::string(cure_for_drains(site.place.frame, host_, framework_of(profile_))),
         .place = site.place.frame->where(true),
         .place_share = site.calls.drains / function.calls.drains,
         .stake_ns = ns,
         .culprit = concat("after waits in ", site.place.text()),
         .relative_error = 2 / std::sqrt(std::max(function.calls.seen, 1.0))},
        drains_it(function)};
  }

  /// The user's line with most of the time between launches, or else the nearest caller that has most of it.
  void name_launching_line(Finding& finding, IdlePart part, double all_ns) const {
    std::map<std::pair<std::size_t, std::string>, SampledTime> by_line;  // By how far out, and place.
    for (const IdleStack& idle : host_.idle) {
      if (!idle.place.is_users) continue;
      const std::string own = idle.place.frame->where(true);
      if (std::ranges::any_of(lines_, [&](const LineFinding& line) { return line.finding.place == own; }))
        continue;
      by_line[{0, own}] += part(idle.time);
      const std::vector<const Frame*>& callers = idle.place.users_callers;
      // The outermost calls everything, and so says nothing.
      for (std::size_t depth = 1; depth < callers.size(); ++depth)
        by_line[{SIZE_MAX - depth, callers[callers.size() - 1 - depth]->where(true)}] += part(idle.time);
    }
    std::size_t level = SIZE_MAX;
    for (const auto& [key, time] : by_line) {
      const double share = time.ns / all_ns;
      const double least = key.first == 0 ? least_share_of_a_place : least_share_of_a_caller;
      if (key.first > level) return;
      if (share < std::max(least, finding.place_share) || !is_worth_a_finding(time, use_, 0)) continue;
      level = key.first;
      finding.place = key.second;
      finding.place_share = share;
    }
  }

  /// They are about different parts of the time, so their stakes add up. The words are those of the one that
  /// knows most about the cure.
  void join_those_of_one_line() {
    std::ranges::stable_sort(lines_, std::greater(), [](const LineFinding& line) {
      return std::pair(line.has_own_cure, line.finding.stake_ns);
    });
    std::vector<LineFinding> joined;
    for (LineFinding& line : lines_) {
      const auto same =
          std::ranges::find(joined, line.finding.place, [](const LineFinding& l) { return l.finding.place; });
      if (!names_a_line(line.finding) || same == joined.end() || line.has_own_cure) {
        joined.push_back(std::move(line));
        continue;
      }
      same->finding.stake_ns = same->finding.stake_ns.value_or(0) + line.finding.stake_ns.value_or(0);
      same->finding.evidence +=
          concat("; at the same line, ", line.finding.evidence.substr(0, line.finding.evidence.find(';')));
    }
    lines_ = std::move(joined);
  }

  Finding with_headline(LineFinding line) const {
    const double ns = line.finding.stake_ns.value_or(0);
    if (!line.waits_for.empty()) {
      line.finding.headline = fmt::format("The GPU waits ~{}{} ({}) for {}.", format_time(ns / tracks_),
                                          use_.tracks > 1 ? " on average" : "",
                                          format_percent(ns / use_.after_start_up_ns(), 0), line.waits_for);
    }
    if (matters(line.trials_ns, use_, least_share_of_trials)) {
      line.finding.stake_ns = ns + line.trials_ns;
      line.finding.headline += concat(" Kernels that are tried meanwhile take another ~",
                                      format_time(line.trials_ns / tracks_), ".");
    }
    return std::move(line.finding);
  }

  const HostProfile& host_;
  const Profile& profile_;
  const TimeUse& use_;
  double tracks_;
  std::vector<LineFinding> lines_;
  std::optional<std::size_t> anomaly_detection_;  ///< In `lines_`.
};

}  // namespace

void revise_with_stacks(const HostProfile& host, const Profile& profile, std::vector<Finding>& findings) {
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.kind == "latency_bound" && is_in_installed_program(host, *finding.activity);
  });
  for (Finding& finding : findings) {
    const Activity* work = finding.activity != nullptr ? finding.activity : finding.example;
    if (work == nullptr || !finding.place.empty() || !finding.counters.empty()) continue;
    const auto [place, share] = main_launcher(host, *work);
    if (place == nullptr || !place->is_users || place->frame->line == 0 || share < least_share_of_a_place)
      continue;
    finding.place = place->frame->where(true);
    finding.place_share = share;
  }
  if (profile.time_use.tracks > 0 && runs_at_own_pace(profile.time_use))
    IdleFindings(host, profile).revise(findings);
}

}  // namespace cuprofile::cli::host_stacks
