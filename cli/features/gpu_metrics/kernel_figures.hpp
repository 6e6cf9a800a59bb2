#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "cli/features/gpu_metrics/rate_fit.hpp"
#include "common/format/gpu_figures.hpp"

namespace cuprofile::cli {

using GpuFigure = cuprofile::Figure;

/// Why the samples say nothing of a kernel. Of several GPUs' reasons, the latest in this list is given.
enum class Unfitted : std::uint8_t { few_samples, inseparable, shared_gpu };

/// A fixed word for scripts, and the same for people.
std::string_view name_of(Unfitted reason);
std::string_view describe(Unfitted reason);

enum class Bound : std::uint8_t { memory, compute, latency, size };

std::string_view name_of(Bound bound);

/// "DRAM", "Tensor".
std::string_view unit_of(GpuFigure share);

/// What the fit says of a kernel, summed over the GPUs on which it says anything.
struct KernelFigures {
  double launches = 0;
  double threads = 0;  ///< Of all launches.
  double time_ns = 0;
  double few_blocks_ns = 0;  ///< In launches with fewer blocks than the GPU has multiprocessors.
  /// Its time, weighted by the share of a warp's lanes that blocks of under 32 threads leave empty.
  double empty_lanes_ns = 0;
  std::uint64_t multiprocessors = 0;
  /// Bytes, or percent times nanoseconds.
  std::array<std::optional<Estimate>, figure_count> totals;
  Unfitted reason = Unfitted::few_samples;
  bool may_be_confined = false;   ///< To a green context, which a few blocks can fill.
  std::uint64_t frame_bytes = 0;  ///< Of local memory, for each thread.

  bool is_fitted() const { return launches > 0; }
  KernelFigures& operator+=(const KernelFigures& other);

  std::optional<Estimate> per_launch(GpuFigure bytes) const;
  std::optional<Estimate> percent(GpuFigure share) const;
  std::optional<Estimate> dram_bytes_per_second() const;

  /// Of the memories, or of the pipes that compute: the one that is nearest to its peak.
  std::optional<GpuFigure> busiest(Bound kind) const;
  double percent_of_busiest(Bound kind) const;

  /// Of the multiprocessors that it keeps active, where those are few although it has blocks for all: a green
  /// context or MPS gives it no more.
  double percent_of_own(GpuFigure share) const;

  /// A unit that was not sampled may be at its peak.
  std::optional<GpuFigure> unsampled_unit() const;

  /// None if a unit was not sampled, unless another is near its peak.
  std::optional<Bound> bound() const;
};

}  // namespace cuprofile::cli
