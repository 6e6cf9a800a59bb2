#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "cli/order/interval.hpp"
#include "cli/output/figure.hpp"
#include "common/format/host_words.hpp"

namespace cuprofile::cli::host_stacks {

/// Time that is known from samples.
struct SampledTime {
  double ns = 0;
  double variance = 0;
  double samples = 0;

  Figure figure() const { return Figure::estimate(ns, 2 * std::sqrt(variance)); }

  SampledTime& operator+=(const SampledTime& more) {
    ns += more.ns;
    variance += more.variance;
    samples += more.samples;
    return *this;
  }
};

/// How long the GPU was idle while the host was in one stack.
struct IdleTime {
  SampledTime in_gaps;           ///< After start-up.
  SampledTime between_launches;  ///< The same, in gaps of up to `longest_launch_gap_ns`.
  SampledTime in_start_up;
  SampledTime in_whole_run;     ///< By the shim's own sums, where files were cut off.
  SampledTime in_slow_steps;    ///< A part of the first two.
  double in_brief_gaps_ns = 0;  ///< The part of the first two in gaps that one slow launch can make.
  Interval longest;             ///< Of the gaps that have such a sample; of a long one, its own part.

  SampledTime after_start_up() const { return SampledTime(in_gaps) += between_launches; }

  IdleTime& operator+=(const IdleTime& more) {
    in_gaps += more.in_gaps;
    between_launches += more.between_launches;
    in_start_up += more.in_start_up;
    in_whole_run += more.in_whole_run;
    in_slow_steps += more.in_slow_steps;
    in_brief_gaps_ns += more.in_brief_gaps_ns;
    if (more.longest.length() > longest.length()) longest = more.longest;
    return *this;
  }
};

/// Calls from one stack that wait for the GPU, after start-up.
struct WaitCalls {
  double seen = 0;
  double calls = 0;
  double drains = 0;  ///< Those after which the GPU had nothing left to do.
  double waited_ns = 0;
  double idle_after_ns = 0;
  double refill_ns = 0;  ///< The short gaps that follow a drain, until launches are queued again.

  double variance = 0;  ///< Of `calls`, where the budget has let only some be seen.
  double idle_variance = 0;

  WaitCalls& operator+=(const WaitCalls& more) {
    idle_variance += more.idle_variance;
    variance += more.variance;
    seen += more.seen;
    calls += more.calls;
    drains += more.drains;
    waited_ns += more.waited_ns;
    idle_after_ns += more.idle_after_ns;
    refill_ns += more.refill_ns;
    return *this;
  }
};

struct LaunchCalls {
  double seen = 0;
  double calls = 0;
  double gpu_ns = 0;

  LaunchCalls& operator+=(const LaunchCalls& more) {
    seen += more.seen;
    calls += more.calls;
    gpu_ns += more.gpu_ns;
    return *this;
  }
};

/// All that is summed by stack: for one process by its numbers, and for the job by `const Stack*`.
template <class StackKey>
struct Totals {
  std::map<std::pair<StackKey, HostState>, IdleTime> idle;
  std::map<std::pair<StackKey, SiteKind>, WaitCalls> waits;
  std::map<StackKey, LaunchCalls> launches;

  double unsampled_ns = 0;   ///< Of the gaps after start-up.
  double short_gaps_ns = 0;  ///< All that `between_launches` divides.
  double steps = 0;          ///< After start-up, over all tracks.
  double slow_steps = 0;     ///< Those that `in_slow_steps` is about.

  template <class Other, class Translate>
  void add(const Totals<Other>& more, const Translate& translate) {
    for (const auto& [key, time] : more.idle) idle[{translate(key.first), key.second}] += time;
    for (const auto& [key, calls] : more.waits) waits[{translate(key.first), key.second}] += calls;
    for (const auto& [key, calls] : more.launches) launches[translate(key)] += calls;
    unsampled_ns += more.unsampled_ns;
    short_gaps_ns += more.short_gaps_ns;
    steps += more.steps;
    slow_steps += more.slow_steps;
  }
};

}  // namespace cuprofile::cli::host_stacks
