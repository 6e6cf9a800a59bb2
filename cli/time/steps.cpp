#include "cli/time/steps.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "cli/time/step_statistics.hpp"

namespace cuprofile::cli {
namespace {

/// A pass through the loop is whole if it has this share of the kernels that a pass has on average.
constexpr double least_share_of_a_whole_pass = 0.7;
/// Fewer in a row that are not whole are steps with variants of some kernels; more are another phase.
constexpr std::uint64_t least_passes_of_a_phase = 4;

/// The last step has no next one to end it, and may have so many times the launches of those before.
constexpr double leeway = 1.25;

/// A track's rows, and what they leave out.
struct StepSource {
  const SpilledJob& spilled;
  const Track& track;
  const Remainder& remainder;
  std::span<const Interval> quiet;
};

/// A kernel's launches between the windows of `tracesample`, and the rows that stand for them.
struct UntracedLaunches {
  Figure calls;
  double rows = 0;

  double for_each_row() const { return rows > 0 ? calls.value / rows : 0; }
};

std::map<std::size_t, UntracedLaunches> untraced_by_name(const StepSource& source) {
  std::map<std::size_t, UntracedLaunches> by_name;
  for (const UntracedWork::Part& part : source.remainder.untraced.parts) {
    if (!part.activity) continue;
    UntracedLaunches& launches = by_name[source.spilled.activities.name_number(*part.activity)];
    launches.calls += part.calls;
    launches.rows += part.rows.seen();
  }
  return by_name;
}

bool runs_once_a_pass(const Loop::Kernel& kernel) { return kernel.bursts == kernel.launches; }

/// One that start-up or a tuner has launched too is seldom so.
bool has_equal_bursts(const Loop::Kernel& kernel) { return kernel.launches % kernel.bursts == 0; }

/// The earliest of the kernels that are in every pass. Variants lower some kernels' numbers, and start-up
/// adds to those of a few, so the highest number that is common is that of the passes.
std::size_t opening_kernel(const Loop& loop, std::map<std::size_t, UntracedLaunches>& untraced) {
  struct Votes {
    std::size_t first = 0;
    double weight = 0;
    double share_of_time = 0;
  };
  // A window may open in the middle of a burst.
  const bool only_single = !untraced.empty() && std::ranges::any_of(loop.kernels, runs_once_a_pass);
  const bool only_equal = std::ranges::any_of(loop.kernels, has_equal_bursts);
  double all_ns = 0;
  for (const Loop::Kernel& kernel : loop.kernels) all_ns += kernel.ns;
  std::map<double, Votes, std::greater<>> by_passes;
  double most = 0;
  for (std::size_t i = 0; i < loop.kernels.size(); ++i) {
    const Loop::Kernel& kernel = loop.kernels[i];
    if ((only_single && !runs_once_a_pass(kernel)) || (only_equal && !has_equal_bursts(kernel))) continue;
    const double passes = static_cast<double>(kernel.bursts) * (1 + untraced[kernel.name].for_each_row());
    Votes& votes = by_passes.try_emplace(std::round(passes), Votes{i}).first->second;
    votes.weight += 1 / static_cast<double>(loop.kernels.size()) + kernel.ns / all_ns;
    votes.share_of_time += kernel.ns / static_cast<double>(loop.span.work_ns.length());
    most = std::max(most, votes.weight);
  }
  constexpr double least_share_to_be_trusted = 0.1;
  const auto is_common = [&](const auto& entry) {
    return 2 * entry.second.weight > most || entry.second.share_of_time >= least_share_to_be_trusted;
  };
  return std::ranges::find_if(by_passes, is_common)->second.first;
}

/// Divides the sequence into passes through a loop, and those into steps. A pass begins with a burst of the
/// opening kernel; where that is missing, when most of the loop's other kernels come again.
class StepCutter {
 public:
  StepCutter(const StepSource& source, const Loop& loop, std::size_t opening)
      : coverage_(source.track.process->coverage),
        loop_(loop),
        opening_(loop.kernels[opening]),
        seen_(source.spilled.activities.size()),
        statistics_(source.track.process->history.saves) {
    double bursts = 0;
    for (const Loop::Kernel& kernel : loop.kernels) {
      seen_[kernel.name].least_gap = kernel.least_gap;
      bursts += static_cast<double>(kernel.bursts);
    }
    const double passes = std::max(static_cast<double>(opening_.bursts),
                                   static_cast<double>(loop.span.places.length()) / loop.period);
    least_kernels_ = least_share_of_a_whole_pass * bursts / passes;
  }

  void add(const SequencedKernel& kernel) {
    Seen& seen = seen_[kernel.name];
    if (seen.least_gap > 0 && (kernel.gap == 0 || kernel.gap >= seen.least_gap)) add_burst(kernel, seen);
    work_ns_ += static_cast<double>(kernel.work_ns);
    last_place_ = kernel.place;
    if (!pass_) return;
    pass_->reaches_hole |= kernel.holes != pass_->first.holes;
    if (seen.first_pass == 0) seen.first_pass = passes_;
    // What follows the last step is no part of it.
    if (seen.first_pass < passes_ &&
        static_cast<double>(kernel.place - pass_->first.place) < longest_last_step()) {
      pass_->end_ns = std::max(pass_->end_ns, kernel.during.end);
      pass_->work_until_ns = work_ns_;
    }
  }

  std::optional<Steps> finish(UntracedSteps untraced, const UntracedLaunches& of_opening) {
    const bool ends_in_other_work = pass_ && !is_whole(*pass_) &&
                                    static_cast<double>(last_place_ - pass_->first.place) >
                                        leeway * std::max(last_length_, longest_variant_);
    if (pass_ && !ends_in_other_work) end_pass();
    take_partial_passes();
    // Kernels also recur among launches that repeat nothing.
    if (!step_ || steps_ < least_steps || whole_passes_ < partial_passes_) return std::nullopt;
    statistics_.add({}, coverage_.stretches()[step_->first.stretch].group, false);
    if (const auto seen = static_cast<double>(steps_); of_opening.rows > 0) {
      untraced.count = of_opening.calls * (seen / of_opening.rows);
      // Unless each launch is a step, the edge of each window may have added one.
      if (seen != of_opening.rows)
        untraced.count *= Figure::estimate(1, std::max(1.0, static_cast<double>(step_->first.holes)) / seen);
    }
    std::optional<Steps> steps = statistics_.finish(step_->end_ns, coverage_, untraced);
    if (steps && work_ns_ > 0 && !untraced.during) {
      steps->work_before_ns = work_before_ns_;
      steps->work_before = work_before_ns_ / work_ns_;
      steps->work_after = 1 - step_->work_until_ns / work_ns_;
    }
    return steps;
  }

 private:
  struct Pass {
    SequencedKernel first;
    double work_before_ns = 0;
    bool has_true_start = true;
    bool reaches_hole = false;
    double kernels = 0;  ///< Of the loop's.
    double launches = 0;
    std::int64_t end_ns = first.during.end;
    double work_until_ns = work_before_ns;
  };

  /// Of one name. Passes count from 1.
  struct Seen {
    std::uint64_t least_gap = 0;  ///< 0 unless it has the loop's period.
    std::uint64_t first_pass = 0;
    std::uint64_t in_pass = 0;
    std::uint64_t again_in_pass = 0;
  };

  bool is_whole(const Pass& pass) const { return pass.reaches_hole || pass.kernels >= least_kernels_; }

  double longest_last_step() const {
    return leeway * std::max(loop_.period * static_cast<double>(loop_.passes_in_step), last_length_);
  }

  void add_burst(const SequencedKernel& kernel, Seen& seen) {
    if (kernel.name == opening_.name && openings_++ % loop_.passes_in_step == 0) {
      const bool may_be_within = kernel.holes > 0 && kernel.gap == 0 && !runs_once_a_pass(opening_);
      begin_pass({kernel, work_ns_, !may_be_within});
    }
    if (!pass_) return;
    if (std::exchange(seen.in_pass, passes_) != passes_) {
      ++pass_->kernels;
      return;
    }
    if (loop_.passes_in_step > 1 || kernel.holes != pass_->first.holes ||
        std::exchange(seen.again_in_pass, passes_) == passes_)
      return;
    if (!next_) next_ = Pass{kernel, work_ns_, kernel.gap > 0};
    if (++next_->kernels < least_kernels_) return;
    begin_pass(*next_);
    for (const Loop::Kernel& other : loop_.kernels) {
      if (seen_[other.name].again_in_pass == passes_ - 1) seen_[other.name].in_pass = passes_;
    }
  }

  void begin_pass(Pass pass) {
    if (pass_) {
      pass_->reaches_hole |= pass.first.holes != pass_->first.holes;
      pass_->launches = last_length_ = static_cast<double>(pass.first.place - pass_->first.place);
      end_pass();
    }
    pass_ = pass;
    next_.reset();
    ++passes_;
  }

  void end_pass() {
    if (!pass_) return;
    if (is_whole(*pass_)) {
      ++whole_passes_;
      take_partial_passes();
      begin_step(*pass_);
    } else if (partial_.size() < 2 * least_passes_of_a_phase) {
      ++partial_passes_;
      partial_.push_back(*pass_);
    }
  }

  /// Another phase, such as an evaluation, is a part of the step before it.
  void take_partial_passes() {
    if (partial_.size() < least_passes_of_a_phase) {
      for (const Pass& pass : partial_) {
        begin_step(pass);
        longest_variant_ = std::max(longest_variant_, pass.launches);
      }
    }
    partial_.clear();
  }

  void begin_step(const Pass& pass) {
    if (step_) {
      statistics_.add({step_->first.during.start, pass.first.during.start},
                      coverage_.stretches()[step_->first.stretch].group,
                      step_->has_true_start && step_->first.holes == pass.first.holes);
    } else {
      work_before_ns_ = pass.work_before_ns;
    }
    step_ = pass;
    ++steps_;
  }

  const Coverage& coverage_;
  const Loop& loop_;
  const Loop::Kernel& opening_;
  double least_kernels_ = 0;
  std::vector<Seen> seen_;

  std::optional<Pass> pass_;
  std::optional<Pass> next_;   ///< From the first kernel that has come again in this pass.
  std::vector<Pass> partial_;  ///< Since the last whole one.
  std::optional<Pass> step_;
  StepStatistics statistics_;

  std::uint64_t openings_ = 0;
  std::uint64_t passes_ = 0;
  std::uint64_t whole_passes_ = 0;
  std::uint64_t partial_passes_ = 0;  ///< Of a phase, only its first few.
  std::uint64_t steps_ = 0;
  std::uint64_t last_place_ = 0;
  double last_length_ = 0;
  double longest_variant_ = 0;
  double work_ns_ = 0;
  double work_before_ns_ = 0;
};

std::optional<Steps> steps_of_loop(const StepSource& source, const Loop& loop) {
  std::map<std::size_t, UntracedLaunches> untraced = untraced_by_name(source);
  const std::size_t opening = opening_kernel(loop, untraced);
  const std::size_t name = loop.kernels[opening].name;
  StepCutter cutter(source, loop, opening);
  for_each_in_sequence(source.spilled, source.track, loop.fills,
                       [&](const SequencedKernel& kernel) { cutter.add(kernel); });
  const UntracedLaunches& launches = untraced[name];
  std::optional<Steps> steps =
      cutter.finish({launches.rows > 0 ? source.remainder.during : std::nullopt, 0, source.quiet}, launches);
  if (steps) steps->marker = source.spilled.activities.name(name).text;
  return steps;
}

std::optional<Steps> steps_of_range(const StepSource& source, const Batches& ranges,
                                    const std::string& name) {
  StepStatistics statistics(source.track.process->history.saves);
  ByWindow seen;
  std::int64_t end_ns = Coverage::all_time.start;
  for (EventReader<1> reader(source.spilled.spill, ranges); !reader.done(); reader.next()) {
    const Event<1>& range = reader.event();
    if (range.start < end_ns || source.spilled.host_names[range.values[0]] != name) continue;
    end_ns = range.end;
    // One that began between two windows is among those that the windows stand for.
    const WindowGroup group = source.track.process->coverage.group_at(range.start);
    if (group == outside_windows) continue;
    statistics.add(range, group, true);
    seen.add(group, 1);
  }
  UntracedSteps untraced{source.remainder.during, 0, source.quiet};
  if (untraced.during) {
    const Interval all = extent_of(source.track.work.on_gpu).joined(*untraced.during);
    untraced.count = source.track.process->coverage.within(all).between_windows(seen);
  }
  std::optional<Steps> steps = statistics.finish(end_ns, source.track.process->coverage, untraced);
  if (steps) {
    steps->marker = name;
    steps->by_range = true;
  }
  return steps;
}

}  // namespace

std::optional<Steps> find_steps(const SpilledJob& spilled, const Track& track, const Remainder& remainder,
                                std::span<const Interval> quiet, const std::optional<Loop>& loop,
                                const std::string& range) {
  const StepSource source{spilled, track, remainder, quiet};
  std::optional<Steps> steps = !range.empty() ? steps_of_range(source, track.process->host.ranges, range)
                               : loop         ? steps_of_loop(source, *loop)
                                              : std::nullopt;
  if (!steps) return steps;
  steps->rank = track.process->rank;
  if (!remainder.loss.empty()) steps->count += Figure::at_least(0, remainder.loss);
  return steps;
}

}  // namespace cuprofile::cli
