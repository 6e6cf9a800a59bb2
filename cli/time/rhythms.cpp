#include "cli/time/rhythms.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>
#include <tuple>
#include <utility>

namespace cuprofile::cli {
namespace {

/// Gaps are counted in classes, two for each doubling: 1, none, 2, 3, 4-5, 6-7, 8-11 and so on.
int class_of_gap(std::uint64_t gap) {
  const int doublings = static_cast<int>(std::bit_width(gap)) - 1;
  return doublings == 0 ? 0 : 2 * doublings + static_cast<int>((gap >> (doublings - 1)) & 1);
}

std::uint64_t least_gap_of_class(int number) {
  const std::uint64_t power = std::uint64_t{1} << (std::max(number, 0) / 2);
  return number > 0 && number % 2 == 1 ? (3 * power + 1) / 2 : power;
}

struct GapClass {
  int number = 0;
  std::uint64_t count = 0;
  double sum = 0;
  double squares = 0;
  SequenceSpan span{};
};

/// The gaps between the launches of one kernel.
struct KernelGaps {
  std::uint64_t first_place = 0;
  std::uint64_t launches = 0;
  std::uint64_t starts = 0;  ///< Launches without a gap: the first, and the first after each hole.
  double ns = 0;
  std::uint64_t jumps = 0;  ///< In the length of its launches.
  std::int64_t last_length_ns = 0;
  std::size_t last_predecessor = SIZE_MAX;
  std::int64_t last_work_ns = 0;
  std::int64_t last_start_ns = 0;
  std::vector<GapClass> classes;
  std::array<std::uint8_t, 128> number_among_classes{};  ///< From 1; by `GapClass::number`.

  void add(const SequencedKernel& kernel, Interval work_ns) {
    if (launches++ == 0) first_place = kernel.place;
    ns += static_cast<double>(work_ns.length());
    const std::int64_t before_ns = std::exchange(last_length_ns, kernel.work_ns);
    jumps += kernel.work_ns > 2 * before_ns || before_ns > 2 * kernel.work_ns ? 1 : 0;
    if (kernel.gap == 0) {
      ++starts;
    } else {
      add_gap(kernel, work_ns.end);
    }
    last_work_ns = work_ns.start;
    last_start_ns = kernel.during.start;
  }

 private:
  void add_gap(const SequencedKernel& kernel, std::int64_t work_ns) {
    const int number = class_of_gap(kernel.gap);
    const auto place = static_cast<std::int64_t>(kernel.place);
    std::uint8_t& known = number_among_classes[static_cast<std::size_t>(number)];
    if (known == 0) {
      classes.push_back(
          {.number = number,
           .span = {{place - static_cast<std::int64_t>(kernel.gap)}, {last_work_ns}, {last_start_ns}}});
      known = static_cast<std::uint8_t>(classes.size());
    }
    GapClass& gaps = classes[known - 1U];
    const auto gap = static_cast<double>(kernel.gap);
    ++gaps.count;
    gaps.sum += gap;
    gaps.squares += gap * gap;
    gaps.span.places.end = place;
    gaps.span.work_ns.end = work_ns;
    gaps.span.during.end = kernel.during.end;
  }
};

using GapClasses = std::span<const GapClass>;  ///< The longest gaps first.

std::uint64_t gaps_in(GapClasses classes, int lowest, int highest) {
  std::uint64_t count = 0;
  for (const GapClass& gaps : classes)
    count += gaps.number >= lowest && gaps.number <= highest ? gaps.count : 0;
  return count;
}

/// Without the longest gaps where they are too few for a loop: those around start-up, or another phase.
GapClasses recurring(GapClasses classes) {
  while (!classes.empty() && gaps_in(classes, classes[0].number - 2, classes[0].number) < least_steps - 1)
    classes = classes.subspan(1);
  return classes;
}

/// A place at random lies in such a gap or a longer one about half of the time. Of two inner loops that share
/// a step evenly, each is absent a little less than that.
const GapClass& usual_gaps(GapClasses classes) {
  constexpr double about_half = 0.45;
  double rest = 0;
  for (const GapClass& gaps : classes) rest += about_half * gaps.sum;
  for (const GapClass& gaps : classes) {
    rest -= gaps.sum;
    if (rest <= 0) return gaps;
  }
  return classes.back();
}

/// The gaps between bursts reach down from the usual ones to where a doubling has next to none.
int lowest_class_between_bursts(GapClasses classes, int usual) {
  constexpr std::uint64_t for_each_stray = 100;
  int lowest = usual;
  while (for_each_stray * gaps_in(classes, lowest - 2, lowest - 1) > gaps_in(classes, lowest, usual + 1))
    --lowest;
  return lowest;
}

Rhythm rhythm_of(std::size_t name, const KernelGaps& kernel) {
  constexpr double most_steady_deviation = 0.03;
  constexpr std::uint64_t least_gap_beyond_chance = 4;
  const GapClasses classes = recurring(kernel.classes);
  Rhythm rhythm{.name = name,
                .first_place = kernel.first_place,
                .launches = kernel.launches,
                .ns = kernel.ns,
                .bursts = kernel.launches,
                .stretches = kernel.starts,
                .is_uneven = 4 * kernel.jumps > kernel.launches};
  if (classes.empty()) return rhythm;
  const GapClass& usual = usual_gaps(classes);
  const int lowest = lowest_class_between_bursts(classes, usual.number);

  std::uint64_t between = 0;
  rhythm.span = usual.span;
  double places = 0;
  for (const GapClass& gaps : classes) {
    places += gaps.sum;
    if (gaps.number < lowest - 1) continue;
    between += gaps.count;
    rhythm.span = rhythm.span.joined(gaps.span);
  }
  const double mean = usual.sum / static_cast<double>(usual.count);
  const double variance = usual.squares / static_cast<double>(usual.count) - mean * mean;
  rhythm.is_scattered = usual.number - lowest > 2;
  rhythm.has_beat = between >= least_steps - 1 &&
                    (!rhythm.is_scattered || least_gap_of_class(lowest) >= least_gap_beyond_chance);
  rhythm.least_gap = least_gap_of_class(lowest - 1);
  rhythm.bursts = kernel.starts + gaps_in(kernel.classes, lowest - 1, INT32_MAX);
  rhythm.period = rhythm.has_beat ? places / static_cast<double>(between) : mean;
  rhythm.is_steady = 2 * usual.count > between && variance <= std::pow(most_steady_deviation * mean, 2);
  return rhythm;
}

}  // namespace

Rhythms rhythms_of(const SpilledJob& spilled, const Track& track, Fills fills) {
  Rhythms rhythms;
  std::vector<KernelGaps> kernels(spilled.activities.size());
  std::size_t predecessor = 0;
  rhythms.lacks_fills = for_each_in_sequence(spilled, track, fills, [&](const SequencedKernel& kernel) {
    ++rhythms.launches;
    if (std::exchange(kernels[kernel.name].last_predecessor, predecessor) == predecessor) ++rhythms.in_order;
    predecessor = kernel.name;
    const std::int64_t before_ns = std::exchange(rhythms.work_ns, rhythms.work_ns + kernel.work_ns);
    kernels[kernel.name].add(kernel, {before_ns, rhythms.work_ns});
  });
  for (std::size_t name = 0; name < kernels.size(); ++name) {
    std::ranges::sort(kernels[name].classes, std::greater(), &GapClass::number);
    if (kernels[name].launches > 1) rhythms.of_kernels.push_back(rhythm_of(name, kernels[name]));
  }
  std::ranges::sort(rhythms.of_kernels, {},
                    [](const Rhythm& r) { return std::tie(r.period, r.first_place); });
  return rhythms;
}

}  // namespace cuprofile::cli
