#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "cli/time/tracks.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {

/// A kernel in the sequence in which loops are sought. Distances there are in launches and not in time, so
/// that a step which waits a second for its host looks like any other.
struct SequencedKernel {
  std::size_t name = 0;
  Interval during;
  std::int64_t work_ns =
      0;                    ///< Above 0. Waiting for other ranks is no work, and would make the ranks differ.
  std::size_t stretch = 0;  ///< Of its process's `Coverage`.
  std::uint64_t place = 0;
  std::uint64_t gap =
      0;  ///< In places since the last of its name; 0 for the first, and the first after a hole.
  std::uint64_t holes = 0;  ///< How many lie before it.
};

/// An autotuner times a kernel hundreds of times, and clears the cache with a large fill before each. That
/// is a loop, but not the program's.
enum class Fills : std::uint8_t { left_out, kept };

/// Goes through a track's kernels in order. Launches of one kernel on several streams at once are one.
/// Returns whether it has left out any fills.
template <class Take>
bool for_each_in_sequence(const SpilledJob& spilled, const Track& track, Fills fills, const Take& take) {
  constexpr std::uint64_t shortest_clearing_ns = 10'000;
  constexpr std::uint64_t longest_ns = 100'000'000'000;  // So that damaged rows overflow no sum.
  enum class Role : std::uint8_t { unknown, kernel, communication, fill, no_kernel };
  struct Latest {
    Role role = Role::unknown;
    std::uint64_t place = 0;
    std::int64_t middle_ns = INT64_MIN;
  };
  const auto role_of = [fills](const Name& name) {
    // XLA's tuner guards and checks each trial with kernels of its own.
    if (name.kind != Kind::kernel || contains(name.text.substr(0, 32), "stream_executor::gpu::"))
      return Role::no_kernel;
    if (name.communicates) return Role::communication;
    const bool is_fill = contains(name.text, "FillFunctor") || name.text.starts_with("fill");
    return is_fill && fills == Fills::left_out ? Role::fill : Role::kernel;
  };

  std::vector<Latest> latest(spilled.activities.size());
  SequencedKernel kernel;
  std::uint64_t last_before_hole = 0;
  bool follows_clearing = false;
  for (EventReader<1> reader(spilled.spill, track.work.on_gpu); !reader.done(); reader.next()) {
    const RowEvent& row = reader.event();
    const RowTag tag{row.values[0]};
    const std::size_t name = spilled.activities.name_number(tag.activity());
    Latest& last = latest[name];
    if (last.role == Role::unknown) last.role = role_of(spilled.activities.name(name));
    if (last.role == Role::fill) follows_clearing = row.length() >= shortest_clearing_ns;
    if (last.role == Role::fill || last.role == Role::no_kernel || row.start < last.middle_ns) continue;
    if (std::exchange(follows_clearing, false) && last.place > 0 && last.place == kernel.place) continue;
    if (tag.stretch() != kernel.stretch && kernel.place > 0 &&
        track.process->coverage.hole_between(kernel.stretch, tag.stretch()).length() > 0) {
      ++kernel.holes;
      last_before_hole = kernel.place;
    }
    kernel.name = name;
    kernel.during = row;
    kernel.work_ns = last.role == Role::communication
                         ? 1
                         : static_cast<std::int64_t>(std::clamp<std::uint64_t>(row.length(), 1, longest_ns));
    kernel.stretch = tag.stretch();
    ++kernel.place;
    kernel.gap = last.place > last_before_hole ? kernel.place - last.place : 0;
    last.place = kernel.place;
    last.middle_ns = row.start + static_cast<std::int64_t>(row.length() / 2);
    take(kernel);
  }
  return std::ranges::any_of(latest, [](const Latest& last) { return last.role == Role::fill; });
}

}  // namespace cuprofile::cli
