#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/order/interval.hpp"
#include "cli/output/figure.hpp"

// What the order of the rows says: where the time went, the steps, and the gaps.
namespace cuprofile::cli {

/// The parts do not overlap. Each is summed over the `tracks`: every process on each of its GPUs.
struct TimeUse {
  std::size_t tracks = 0;
  Figure start_up_ns;
  Figure running_ns;
  Figure wind_down_ns;   ///< After the last kernel of a job with steps.
  double paused_ns = 0;  ///< In none of the others.

  // The parts of the running time.
  Figure kernels_ns;
  Figure copies_ns;
  Figure communication_ns;  ///< Communication kernels, and gaps in which the host was in MPI.
  Figure counting_ns;
  Figure idle_ns;

  Figure device_copies_ns;        ///< These two are parts of the copies.
  Figure transfers_ns;            ///< To and from the host.
  Figure pageable_ns;             ///< A part of the transfers.
  Figure tracing_ns;              ///< The profiler's own cost, a part of the idle time.
  Figure slowed_windows;          ///< How much tracing slows each track, if `tracesample` has measured that.
  double outer_copies_ns = 0;     ///< A part of start-up and wind-down.
  double unknown_kernels_ns = 0;  ///< For so long, kernels may have run that no window saw.

  bool is_estimated() const { return !running_ns.is_exact(); }
  /// Without the wind-down.
  double after_start_up_ns() const { return running_ns.value; }
  Figure whole_ns() const { return start_up_ns + running_ns + wind_down_ns; }

  TimeUse& operator+=(const TimeUse& more) {
    tracks += more.tracks;
    for (const auto part :
         {&TimeUse::start_up_ns, &TimeUse::running_ns, &TimeUse::wind_down_ns, &TimeUse::kernels_ns,
          &TimeUse::copies_ns, &TimeUse::communication_ns, &TimeUse::counting_ns, &TimeUse::idle_ns,
          &TimeUse::device_copies_ns, &TimeUse::transfers_ns, &TimeUse::pageable_ns, &TimeUse::tracing_ns,
          &TimeUse::slowed_windows})
      this->*part += more.*part;
    for (const auto part : {&TimeUse::paused_ns, &TimeUse::outer_copies_ns, &TimeUse::unknown_kernels_ns})
      this->*part += more.*part;
    return *this;
  }
};

/// A rank's time in communication kernels, and in MPI.
struct Waits {
  double communication_ns = 0;
  double mpi_ns = 0;
};

struct Step {
  std::uint64_t number = 0;  ///< From 1; 0 if it is not known.
  Interval during;
};

struct Steps {
  std::size_t rank = 0;
  std::string marker;  ///< The kernel that begins each, or the range that is one.
  bool by_range = false;
  Figure count;
  /// The first ones, if they are slow. They are start-up, and in none of the following.
  std::uint64_t warm_up = 0;
  Interval steady;
  double work_before_ns = 0;
  double work_before = 0;  ///< The shares of the kernels' time before the first step, and after the last.
  double work_after = 0;
  Figure mean_ns;
  double noise_of_mean_ns = 0;  ///< By how much it may differ in another run, as the steps differ.
  Figure median_ns;
  Figure low_ns;   ///< A tenth of the steps are shorter.
  Figure high_ns;  ///< A tenth are longer.
  Figure slow;
  Figure slow_excess_ns;          ///< What the slow ones take beyond the median.
  std::uint64_t slow_period = 0;  ///< 100 if most slow steps come 100 after the last; else 0.
  std::vector<Step> slowest;
  std::vector<Interval> known_slow;  ///< In the order of time. Of very many steps, or of windows, only some.
  std::vector<std::int64_t> starts;  ///< Of very many steps, only some.
  std::optional<double> drift;       ///< 0.1 if the last quarter's median is a tenth above the first's.
};

/// So much of the kernels' time before or after the steps is a phase of the job, and no start-up.
inline constexpr double least_work_of_a_phase = 0.2;

/// A step is slow from this many times the median.
inline constexpr double slow_step = 1.5;

/// A shorter gap is the time that a host takes from one launch to the next.
inline constexpr std::uint64_t longest_launch_gap_ns = 200'000;

enum class Cause : std::uint8_t { launches, host, mpi, api, range, counting, untraced };

/// Gaps with the same cause, between the same two names.
struct IdleGroup {
  Cause kind = Cause::host;
  std::string cause;  ///< The call's or the range's name, or else the kind's.
  std::string before;
  std::string after;
  Figure ns;
  Figure gaps;
  Interval longest;
  bool is_measured_host = false;  ///< Its calls of CUDA and MPI are known, so any other time is its own.

  IdleGroup& operator+=(const IdleGroup& more) {
    ns += more.ns;
    gaps += more.gaps;
    if (more.longest.length() > longest.length()) longest = more.longest;
    return *this;
  }
};

}  // namespace cuprofile::cli
