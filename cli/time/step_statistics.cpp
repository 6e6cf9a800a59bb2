#include "cli/time/step_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "cli/job/history.hpp"
#include "cli/time/gap_sums.hpp"

namespace cuprofile::cli {
namespace {

using KeptStep = StepStatistics::Kept;

constexpr std::size_t least_steps_for_drift = 20;
constexpr std::size_t least_runs_for_period = 5;
constexpr std::size_t most_kept = 1 << 16;
constexpr std::uint64_t most_warm_up_steps = 64;
constexpr double warm_up_step = 2;  // Times the median.
constexpr std::size_t slowest_named = 5;

double length_of(const Step& step) { return static_cast<double>(step.during.length()); }

/// The length that `share` of the steps are below, where one from a window counts `weight` times.
double quantile(std::span<const KeptStep> steps, double share, double weight = 1) {
  std::vector<std::pair<double, double>> lengths;
  lengths.reserve(steps.size());
  double all = 0;
  for (const KeptStep& step : steps)
    all += lengths.emplace_back(length_of(step), step.group == unsampled ? 1 : weight).second;
  std::sort(lengths.begin(), lengths.end());
  double rest = std::round(share * (all - 1));
  for (const auto& [length, counts] : lengths) {
    rest -= counts;
    if (rest < 0) return length;
  }
  return lengths.back().first;
}

/// Its error is how far that of any group of windows lies from it.
Figure quantile_of_sample(std::span<const KeptStep> steps, double share, double weight) {
  std::map<WindowGroup, std::vector<KeptStep>> groups;
  for (const KeptStep& step : steps) groups[step.group].push_back(step);
  const double ns = quantile(steps, share, weight);
  constexpr std::size_t enough_groups = 5;
  double error = (groups.size() < enough_groups ? 0.05 : 0.01) * ns;
  for (const auto& [group, own] : groups) error = std::max(error, std::abs(quantile(own, share) - ns));
  return Figure::estimate(ns, error);
}

/// The distance that most runs of adjacent steps have from the run before; 0 if there is none.
std::uint64_t period_of(std::span<const Step> steps) {
  std::map<std::uint64_t, std::size_t> distances;
  std::size_t runs = 0;
  for (std::size_t i = 1, first = 0; i < steps.size(); ++i) {
    if (steps[i].number == steps[i - 1].number + 1) continue;
    ++distances[steps[i].number - steps[std::exchange(first, i)].number];
    ++runs;
  }
  for (const auto& [distance, count] : distances) {
    if (count >= least_runs_for_period && 2 * count > runs) return distance;
  }
  return 0;
}

/// By how much the mean of as many other steps of this job might differ.
double noise_of_mean(std::span<const KeptStep> steps) {
  const auto count = static_cast<double>(steps.size());
  double mean = 0;
  double squares = 0;
  for (const KeptStep& step : steps) mean += length_of(step) / count;
  for (const KeptStep& step : steps) squares += std::pow(length_of(step) - mean, 2);
  return count > 1 ? 2 * std::sqrt(squares / (count - 1) / count) : mean;
}

/// `unkept` steps were not timed, or not kept. They are taken to be slow as often as the kept ones, except
/// for the host's long silences, which are all known.
void add_slow_steps(std::span<const KeptStep> steady, const Figure& unkept, const UntracedSteps& untraced,
                    std::span<const Interval> saves, Steps& steps) {
  const double median_ns = steps.median_ns.value;
  const double least_excess_ns = (slow_step - 1) * median_ns;
  ByWindow all;
  ByWindow count;
  ByWindow excess_ns;
  for (const KeptStep& step : steady) {
    all.add(step.group, 1);
    double excess = length_of(step) - median_ns;
    if (excess <= least_excess_ns) continue;
    for (const Interval& save : saves) excess -= static_cast<double>(save.overlap(step.during));
    if (excess <= least_excess_ns) continue;
    steps.slowest.push_back(step);
    const bool is_scaled = untraced.quiet.empty() || excess < static_cast<double>(long_gap_ns);
    count.add(is_scaled ? step.group : outside_windows, 1);
    excess_ns.add(is_scaled ? step.group : outside_windows, excess);
  }
  const double chance = 1 / std::sqrt(std::max(1.0, count.seen()));
  steps.slow = count.seen() + extrapolate(count, all, unkept, 2 * chance * count.seen() / all.seen());
  steps.slow_excess_ns =
      excess_ns.seen() + extrapolate(excess_ns, all, unkept, 2 * chance * excess_ns.seen() / all.seen());
  if (steps.slow.is_exact()) steps.slow_period = period_of(steps.slowest);
  if (untraced.during) {
    // The mean is known well, and tells how much time all steps take beyond the median.
    const Figure beyond_ns = (steps.mean_ns - steps.median_ns) * steps.count.value;
    std::vector<Step> silences;
    double silent_ns = 0;
    for (const Interval& silence : untraced.quiet) {
      if (static_cast<double>(silence.length()) <= least_excess_ns || silence.start < steps.steady.start)
        continue;
      silent_ns += length_of(silences.emplace_back(Step{0, silence}));
    }
    // Otherwise they are a part of every step, or the GPU had work queued meanwhile.
    if (silent_ns < 2 * beyond_ns.value) {
      const auto silent = static_cast<double>(silences.size());
      steps.slow += Figure::estimate(silent, std::sqrt(silent));
      steps.slow_excess_ns += Figure::estimate(silent_ns, std::sqrt(silent) * History::host_error_ns);
      steps.slowest.insert(steps.slowest.end(), silences.begin(), silences.end());
    }
    const double unexplained_ns = std::abs(beyond_ns.value - steps.slow_excess_ns.value);
    steps.slow_excess_ns.error = std::max(steps.slow_excess_ns.error, unexplained_ns);
    steps.slow.error = std::max(
        steps.slow.error, std::min(unexplained_ns / std::max(least_excess_ns, 1.0), steps.count.value / 2));
    // Only those that were seen have been numbered.
    for (Step& step : steps.slowest)
      step.number = step.during.start < untraced.during->start ? step.number : 0;
  }
  steps.known_slow.reserve(steps.slowest.size());
  for (const Step& step : steps.slowest) {
    if (length_of(step) >= slow_step * median_ns) steps.known_slow.push_back(step.during);
  }
  std::ranges::sort(steps.known_slow, {}, &Interval::start);
  std::ranges::stable_sort(steps.slowest, std::greater(), length_of);
  steps.slowest.resize(std::min(steps.slowest.size(), slowest_named));
  steps.slowest.shrink_to_fit();
}

}  // namespace

// By a hash, since every hundredth step may be a slow one.
bool StepStatistics::is_kept(std::uint64_t number) const {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  return thinning_ == 0 || number <= most_warm_up_steps || number * golden_ratio >> (64 - thinning_) == 0;
}

void StepStatistics::add(Interval during, WindowGroup group, bool timed) {
  seen_.add(group, 1);
  ++count_;
  if (!timed) return;
  ++timed_;
  timed_ns_ += static_cast<double>(during.length());
  if (!is_kept(count_)) return;
  kept_.push_back({{count_, during}, group});
  if (kept_.size() < most_kept) return;
  ++thinning_;
  std::erase_if(kept_, [this](const Step& step) { return !is_kept(step.number); });
}

std::optional<Steps> StepStatistics::finish(std::int64_t end_ns, const Coverage& coverage,
                                            const UntracedSteps& untraced) const {
  if (kept_.empty()) return std::nullopt;
  Steps steps{.count = untraced.count + static_cast<double>(count_)};
  const auto sampled = static_cast<double>(
      std::ranges::count_if(kept_, [](const Kept& step) { return step.group != unsampled; }));
  const double weight =
      (seen_.sampled() + untraced.count.value) / std::max(sampled, 1.0) / std::exp2(thinning_);
  const double slow_start_ns = warm_up_step * quantile(kept_, 0.5, weight);
  double warm_up_ns = 0;
  while (steps.warm_up < std::min<std::size_t>(most_warm_up_steps, kept_.size() - 1) &&
         length_of(kept_[steps.warm_up]) > slow_start_ns)
    warm_up_ns += length_of(kept_[steps.warm_up++]);
  const std::span<const Kept> steady = std::span(kept_).subspan(steps.warm_up);
  steps.steady = {steady.front().during.start,
                  untraced.during ? std::max(end_ns, untraced.during->end) : end_ns};

  const bool is_sample = untraced.during || thinning_ > 0;
  const auto length_at = [&](double share) {
    return is_sample ? quantile_of_sample(steady, share, weight) : Figure(quantile(steady, share));
  };
  steps.median_ns = length_at(0.5);
  steps.low_ns = length_at(0.1);
  steps.high_ns = length_at(0.9);
  const auto warm_up = static_cast<double>(steps.warm_up);
  steps.mean_ns = (timed_ns_ - warm_up_ns) / (static_cast<double>(timed_) - warm_up);
  if (untraced.during) {
    steps.mean_ns = Figure::estimate(static_cast<double>(coverage.profiled_ns(steps.steady)),
                                     History::host_error_ns + steps.median_ns.value) /
                    Figure::estimate(steps.count.value - warm_up, steps.count.error);
  }
  steps.noise_of_mean_ns = noise_of_mean(steady);
  if (const std::size_t quarter = steady.size() / 4;
      steady.size() >= least_steps_for_drift && !untraced.during) {
    const double first_ns = quantile(steady.first(quarter), 0.5);
    if (first_ns > 0) steps.drift = quantile(steady.last(quarter), 0.5) / first_ns - 1;
  }
  const auto unkept = static_cast<double>((untraced.during ? count_ : timed_) - kept_.size());
  add_slow_steps(steady,
                 is_sample ? Figure::estimate(unkept + untraced.count.value, untraced.count.error) : Figure(),
                 untraced, saves_, steps);
  for (const Step& step : kept_) steps.starts.push_back(step.during.start);
  return steps;
}

}  // namespace cuprofile::cli
