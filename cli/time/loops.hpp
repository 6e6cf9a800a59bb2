#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cli/time/rhythms.hpp"

namespace cuprofile::cli {

/// The kernels of a track that share one period.
struct Loop {
  struct Kernel {
    std::size_t name = 0;
    std::uint64_t least_gap = 0;
    std::uint64_t bursts = 0;
    std::uint64_t launches = 0;
    double ns = 0;
  };

  std::vector<Kernel> kernels;  ///< In the order in which they first run.
  double period = 0;
  double shortest_period = 0;  ///< That of a kernel which no pass lacks.
  double passes = 0;
  SequenceSpan span{};
  bool is_steady = false;
  bool is_scattered = false;   ///< All its kernels recur at widely varying distances.
  bool is_of_network = false;  ///< Much of its track's work is matrix products.
  bool has_optimizer = false;
  /// Its passes look like layers or levels: each has one attention, or they differ much in their work.
  bool is_of_layers = false;
  Fills fills = Fills::left_out;
  std::uint64_t passes_in_step = 1;  ///< More where only other ranks show that they belong together.
};

/// For each track, the loop whose passes are its steps; none if it has no clear one. Loops nest: layers in a
/// micro-batch, those in a step, and steps between two checkpoints. Tracks that run at the same time take the
/// same one where they can.
std::vector<std::optional<Loop>> find_step_loops(std::span<const Track> tracks, const SpilledJob& spilled);

}  // namespace cuprofile::cli
