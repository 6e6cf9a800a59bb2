#include "cli/time/loops.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "cli/reader/parallel.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

/// Periods that differ by less are one: some steps use a variant of a kernel.
constexpr double same_period = 1.12;
constexpr double least_share_of_a_loop = 1.0 / 3;  // Of all kernels' time.
constexpr double least_share_of_a_head = 0.02;     // What a network does once in a step, beside its layers.
constexpr double most_parts = 3.5;                 // Such as two alike halves.
constexpr double most_layers = 64.5;               // Or micro-batches.

/// In the names of kernels that update a network's weights.
constexpr std::string_view optimizer_marks[] = {"multi_tensor_apply", "adam", "Adam", "sgd", "Sgd",
                                                "optimizer"};
constexpr std::string_view product_marks[] = {"gemm", "nvjet", "xmma", "cutlass"};
constexpr std::string_view attention_marks[] = {"attention", "Attention", "attn", "Attn",
                                                "fmha",      "flash",     "sdpa"};

Loop loop_of(std::vector<const Rhythm*> rhythms, const ActivityTable& activities, Fills fills) {
  const Rhythm& middle = *rhythms[rhythms.size() / 2];
  Loop loop{.period = middle.period,
            .shortest_period = rhythms.front()->period,
            .passes = static_cast<double>(middle.bursts),
            .span = middle.span,
            .fills = fills};
  loop.is_steady =
      2 * static_cast<std::size_t>(std::ranges::count_if(rhythms, &Rhythm::is_steady)) >= rhythms.size();
  loop.is_scattered = std::ranges::all_of(rhythms, &Rhythm::is_scattered);
  std::ranges::sort(rhythms, {}, &Rhythm::first_place);
  loop.kernels.reserve(rhythms.size());
  double uneven_ns = 0;
  for (const Rhythm* rhythm : rhythms) {
    loop.kernels.push_back({rhythm->name, rhythm->least_gap, rhythm->bursts, rhythm->launches, rhythm->ns});
    loop.span = loop.span.joined(rhythm->span);
    const auto is_in_name = [&](std::string_view mark) {
      return contains(activities.name(rhythm->name).text, mark);
    };
    loop.has_optimizer |= std::ranges::any_of(optimizer_marks, is_in_name);
    if (rhythm->bursts < rhythm->launches) continue;
    loop.is_of_layers |= std::ranges::any_of(attention_marks, is_in_name);
    uneven_ns += rhythm->is_uneven ? rhythm->ns : 0;
  }
  double all_ns = 0;
  for (const Loop::Kernel& kernel : loop.kernels) all_ns += kernel.ns;
  loop.is_of_layers |= 2 * uneven_ns > all_ns;
  return loop;
}

/// cuBLAS picks among its kernels by the sizes of the data, so each recurs at random distances, with some
/// mean period. If another kernel recurs steadily at about that period, the random one marks no loop.
bool is_picked_by_data(const Rhythm& rhythm, std::span<const Rhythm* const> steady) {
  if (rhythm.is_steady || !rhythm.is_scattered) return false;
  const auto near =
      std::ranges::lower_bound(steady, rhythm.period / (same_period * same_period), {}, &Rhythm::period);
  return near != steady.end() && (*near)->period < most_parts * rhythm.period &&
         (*near)->span.covers(rhythm.span);
}

/// The innermost first.
std::vector<Loop> loops_in(const Rhythms& rhythms, const ActivityTable& activities, Fills fills) {
  std::vector<Loop> loops;
  std::vector<const Rhythm*> alike;
  std::vector<const Rhythm*> steady;
  for (const Rhythm& rhythm : rhythms.of_kernels) {
    if (rhythm.has_beat && rhythm.is_steady) steady.push_back(&rhythm);
  }
  for (const Rhythm& rhythm : rhythms.of_kernels) {
    if (!rhythm.has_beat || is_picked_by_data(rhythm, steady)) continue;
    if (!alike.empty() && rhythm.period > same_period * alike.back()->period)
      loops.push_back(loop_of(std::exchange(alike, {}), activities, fills));
    alike.push_back(&rhythm);
  }
  if (!alike.empty()) loops.push_back(loop_of(std::move(alike), activities, fills));
  double products_ns = 0;
  for (const Rhythm& rhythm : rhythms.of_kernels) {
    const auto is_in_name = [&](std::string_view mark) {
      return contains(activities.name(rhythm.name).text, mark);
    };
    products_ns += std::ranges::any_of(product_marks, is_in_name) ? rhythm.ns : 0;
  }
  for (Loop& loop : loops) loop.is_of_network = 4 * products_ns > static_cast<double>(rhythms.work_ns);
  return loops;
}

/// Some of the kernels that run while a loop does.
struct KernelSum {
  double names = 0;
  double launches = 0;
  double ns = 0;
};

KernelSum kernels_beside(const Loop& loop, const Rhythms& rhythms, double above_period, double until_period) {
  KernelSum sum;
  for (const Rhythm& rhythm : rhythms.of_kernels) {
    if (rhythm.period > above_period && rhythm.period <= until_period && rhythm.span.covers(loop.span))
      sum = {sum.names + 1, sum.launches + static_cast<double>(rhythm.launches), sum.ns + rhythm.ns};
  }
  return sum;
}

bool is_round(double passes) { return std::abs(passes - 5 * std::round(passes / 5)) < 0.02 * passes; }

/// A step of training ends with its optimizer, however many micro-batches it has.
bool is_step_of_training(const Loop& outer, const Loop& inner) {
  return outer.has_optimizer && !inner.has_optimizer && outer.period < most_layers * inner.period;
}

/// Tiny kernels for each row or parameter. Their number is the data's, and not the round one of "every N
/// steps".
bool goes_through_items(const Loop& inner, const Loop& outer, const KernelSum& in_each) {
  constexpr double most_ns_of_tiny_kernel = 5000;
  return outer.is_steady && in_each.ns < most_ns_of_tiny_kernel * in_each.launches &&
         std::lround(outer.period / inner.period) % 5 != 0;
}

/// Whether `inner` is only a part of a step, as layers are. If not, `outer` is something that the program
/// does every so many steps, such as a neighbour search. Their sequences can look the same, so this weighs
/// what the outer loop adds against how it comes.
bool is_part_of(const Loop& inner, const Loop& outer, const Rhythms& rhythms) {
  constexpr double least_names_of_a_head = 16;
  constexpr double most_launches_of_a_layer = 6.5;
  const double inner_until = same_period * same_period * inner.period;
  const KernelSum all = kernels_beside(inner, rhythms, 0, HUGE_VAL);
  const KernelSum in_each = kernels_beside(inner, rhythms, 0, inner_until);
  const KernelSum added = kernels_beside(inner, rhythms, inner_until, same_period * outer.period);
  // A tuner's few rounds of trials can lie far apart, and so seem to span the steps between them.
  if (added.names == 0 || 4 * outer.passes * outer.period < inner.passes * inner.period) return false;
  const double added_share = added.ns / all.ns;
  const double passes = outer.period / inner.period;

  if (inner.has_optimizer && added_share < 0.25) return false;
  if (is_step_of_training(outer, inner)) return true;
  if (inner.is_of_layers && !inner.has_optimizer && outer.is_steady && passes < 2 * most_layers) return true;
  if (added_share + added.launches / all.launches >= 0.5) return true;
  // Most of a step's kernels run once in it, however short they are.
  if (added.names >= std::max(least_names_of_a_head, 2 * in_each.names)) return true;
  if (added_share >= 0.25 && goes_through_items(inner, outer, in_each)) return true;
  if (passes < most_parts) {
    // A simulation may prune its lists in every second step. In a network, two or three alike passes are
    // layers, though tiny kernels take such turns by the alignment of a growing array.
    const double whole = std::round(inner.passes / outer.passes);
    const bool keeps_in_step = inner.is_of_network && outer.is_steady && whole < most_parts &&
                               std::abs(whole * outer.passes - inner.passes) <= whole + 0.02 * inner.passes;
    return added_share > (keeps_in_step ? 0.01 : 0.1) ||
           (!outer.is_scattered && outer.kernels.size() > inner.kernels.size());
  }

  // A network has the same number of layers each time, and people choose round numbers for "every N steps".
  if (!outer.is_steady || is_round(outer.period / inner.shortest_period) || passes >= most_layers)
    return false;
  // A product or two and an activation are no whole network.
  if (inner.is_of_network && in_each.launches < most_launches_of_a_layer * inner.passes) return true;
  double own_ns = 0;
  for (const Loop::Kernel& kernel : outer.kernels) own_ns += kernel.ns;
  return own_ns > least_share_of_a_head * all.ns || static_cast<double>(outer.kernels.size()) > in_each.names;
}

/// Among launches in no order, a few kernels have a beat by chance. Many streams can shuffle a true loop as
/// much, but then most kernels share its beat.
bool may_be_chance(const Loop& loop, const Rhythms& rhythms) {
  constexpr std::uint64_t launches_for_one_in_order = 6;
  std::uint64_t launches = 0;
  for (const Loop::Kernel& kernel : loop.kernels) launches += kernel.launches;
  return launches_for_one_in_order * rhythms.in_order < rhythms.launches && 2 * launches < rhythms.launches;
}

/// Windows of `tracesample` that are shorter than a step show only the loops inside it.
bool may_be_part_of_unseen_loop(const Loop& loop, const Rhythms& rhythms) {
  constexpr std::uint64_t least_windows = 3;
  double once_a_window_ns = 0;
  for (const Rhythm& rhythm : rhythms.of_kernels) {
    const double passes = loop.passes / static_cast<double>(rhythm.bursts);
    if (rhythm.stretches >= least_windows && 2 * rhythm.stretches > rhythm.bursts && passes > most_parts &&
        passes < most_layers)
      once_a_window_ns += rhythm.ns;
  }
  return once_a_window_ns > least_share_of_a_head * static_cast<double>(rhythms.work_ns);
}

struct TrackLoops {
  std::vector<Loop> all;
  std::optional<std::size_t> of_steps;
};

/// In each phase of the job, the innermost loop that is no part of another's steps; and of those the one with
/// most work. Training counts for more than the evaluation after it.
std::optional<std::size_t> choose_loop(const std::vector<Loop>& loops, const Rhythms& rhythms) {
  const auto weight = [](const Loop& loop) {
    return (loop.has_optimizer ? 4 : 1) * static_cast<double>(loop.span.work_ns.length());
  };
  std::vector<std::size_t> of_phases;
  for (std::size_t i = 0; i < loops.size(); ++i) {
    const Loop& loop = loops[i];
    const auto holds_its_steps = [&](std::size_t inner) {
      return loops[inner].span.covers(loop.span) && !is_step_of_training(loop, loops[inner]);
    };
    const auto has_it_as_part = [&](const Loop& outer) {
      return outer.span.covers(loop.span) && is_part_of(loop, outer, rhythms);
    };
    if (!may_be_chance(loop, rhythms) && !may_be_part_of_unseen_loop(loop, rhythms) &&
        std::ranges::none_of(of_phases, holds_its_steps) &&
        std::ranges::none_of(std::span(loops).subspan(i + 1), has_it_as_part))
      of_phases.push_back(i);
  }
  const auto best = std::ranges::max_element(of_phases, {}, [&](std::size_t i) { return weight(loops[i]); });
  if (best == of_phases.end() ||
      weight(loops[*best]) < least_share_of_a_loop * static_cast<double>(rhythms.work_ns))
    return std::nullopt;
  return *best;
}

TrackLoops loops_of_track(const Track& track, const SpilledJob& spilled) {
  TrackLoops loops;
  // A loop of one fill and one kernel may be all that the program does.
  for (const Fills fills : {Fills::left_out, Fills::kept}) {
    const Rhythms rhythms = rhythms_of(spilled, track, fills);
    loops.all = loops_in(rhythms, spilled.activities, fills);
    loops.of_steps = choose_loop(loops.all, rhythms);
    if (loops.of_steps || !rhythms.lacks_fills) break;
  }
  return loops;
}

constexpr std::uint64_t most_passes_in_step = 4;

struct LoopMatch {
  std::size_t loop = 0;
  std::uint64_t passes_in_step = 1;
};

/// How a track can have the same steps as another's loop: a rank may run each of its kernels twice in them.
std::optional<LoopMatch> match_with(const Loop& other, const TrackLoops& loops) {
  const auto fits = [&](const LoopMatch& match) {
    const Loop& loop = loops.all[match.loop];
    const Interval& during = loop.span.during;
    const double steps = loop.passes / static_cast<double>(match.passes_in_step);
    return std::abs(steps - other.passes) <= 1 + 0.02 * other.passes &&
           static_cast<double>(during.overlap(other.span.during)) >=
               0.7 * static_cast<double>(during.joined(other.span.during).length());
  };
  if (loops.of_steps && fits({*loops.of_steps})) return LoopMatch{*loops.of_steps};
  for (std::size_t loop = 0; loop < loops.all.size(); ++loop) {
    if (fits({loop})) return LoopMatch{loop};
  }
  for (std::uint64_t passes = 2; loops.of_steps && passes <= most_passes_in_step; ++passes) {
    if (fits({*loops.of_steps, passes})) return LoopMatch{*loops.of_steps, passes};
  }
  return std::nullopt;
}

/// Of the loops that tracks have chosen, the one that most of them have. Among those, a loop of a few passes
/// of another is the step, and one of many passes is not.
const Loop* common_loop(const std::vector<TrackLoops>& tracks) {
  constexpr std::size_t most_candidates = 16;
  std::map<double, const Loop*, std::greater<>> by_passes;
  for (const TrackLoops& loops : tracks) {
    if (loops.of_steps && by_passes.size() < most_candidates)
      by_passes.try_emplace(loops.all[*loops.of_steps].passes, &loops.all[*loops.of_steps]);
  }
  const Loop* best = nullptr;
  std::ptrdiff_t most = 0;
  for (const auto& entry : by_passes) {
    const Loop& loop = *entry.second;
    const std::ptrdiff_t matches = std::ranges::count_if(
        tracks, [&](const TrackLoops& loops) { return match_with(loop, loops).has_value(); });
    if (best == nullptr || matches > most ||
        (matches == most && best->passes < (most_passes_in_step + 0.5) * loop.passes)) {
      best = &loop;
      most = matches;
    }
  }
  return best;
}

}  // namespace

std::vector<std::optional<Loop>> find_step_loops(std::span<const Track> tracks, const SpilledJob& spilled) {
  std::vector<TrackLoops> of_tracks(tracks.size());
  parallel_for(tracks.size(), spilled.threads, [&](std::size_t i) {
    if (tracks[i].is_placed()) of_tracks[i] = loops_of_track(tracks[i], spilled);
  });
  const Loop* common = common_loop(of_tracks);
  std::vector<std::optional<Loop>> chosen(tracks.size());
  for (std::size_t i = 0; common != nullptr && i < tracks.size(); ++i) {
    const TrackLoops& loops = of_tracks[i];
    if (const std::optional<LoopMatch> match = match_with(*common, loops)) {
      chosen[i].emplace(loops.all[match->loop]).passes_in_step = match->passes_in_step;
    } else if (loops.of_steps) {
      chosen[i] = loops.all[*loops.of_steps];
    }
  }
  return chosen;
}

}  // namespace cuprofile::cli
