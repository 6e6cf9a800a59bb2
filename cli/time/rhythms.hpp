#pragma once

#include <cstdint>
#include <vector>

#include "cli/time/kernel_sequence.hpp"

namespace cuprofile::cli {

/// A program has a loop from this many passes on.
inline constexpr std::uint64_t least_steps = 5;

/// A part of a track's sequence of kernels, by three measures.
struct SequenceSpan {
  Interval places;
  Interval work_ns;  ///< On a clock that runs only while kernels do.
  Interval during;

  SequenceSpan joined(const SequenceSpan& other) const {
    return {places.joined(other.places), work_ns.joined(other.work_ns), during.joined(other.during)};
  }
  /// Whether it holds half of the other.
  bool covers(const SequenceSpan& other) const {
    return 2 * places.overlap(other.places) >= other.places.length();
  }
};

/// How one kernel recurs. It comes in bursts: a kernel of the forward pass runs once for each layer, and then
/// not until the next step. Distances are in places of the sequence.
struct Rhythm {
  std::size_t name = 0;
  std::uint64_t first_place = 0;
  std::uint64_t launches = 0;
  double ns = 0;
  std::uint64_t least_gap = 0;  ///< A burst begins after such an absence.
  std::uint64_t bursts = 0;
  std::uint64_t stretches = 0;  ///< Between holes, in which it runs.
  double period = 0;            ///< From burst to burst; if it has no beat, its usual absence.
  bool has_beat = false;        ///< False if it comes at any distance, so that bursts cannot be told apart.
  bool is_steady = false;       ///< Its bursts come after the same number of launches each time.
  bool is_scattered = false;    ///< Some come after less than half the usual absence.
  bool is_uneven = false;       ///< A launch often takes twice or half as long as the one before.
  SequenceSpan span{};          ///< In which it keeps this rhythm.
};

struct Rhythms {
  std::vector<Rhythm> of_kernels;  ///< Of those that run more than once, by rising period.
  std::int64_t work_ns = 0;        ///< Of all kernels.
  std::uint64_t launches = 0;
  std::uint64_t in_order = 0;  ///< Those that follow the same kernel as the last of their name did.
  bool lacks_fills = false;
};

Rhythms rhythms_of(const SpilledJob& spilled, const Track& track, Fills fills);

}  // namespace cuprofile::cli
