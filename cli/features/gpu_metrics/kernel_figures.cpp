#include "cli/features/gpu_metrics/kernel_figures.hpp"

#include <algorithm>

namespace cuprofile::cli {
namespace {

/// From this percentage of a unit's peak on, that unit bounds the kernel.
constexpr double near_peak = 60;
/// With more active multiprocessors, in percent, the rest may only be the start and end of its launches.
constexpr double most_active_of_a_part = 60;

constexpr std::array memories{GpuFigure::dram, GpuFigure::l2, GpuFigure::l1};
constexpr std::array pipes{GpuFigure::issue, GpuFigure::tensor, GpuFigure::fp64};

std::optional<Estimate> divided(const std::optional<Estimate>& total, double by) {
  if (!total) return std::nullopt;
  return Estimate{total->value / by, total->error / by};
}

std::optional<Estimate> sum(const std::optional<Estimate>& a, const std::optional<Estimate>& b) {
  if (!a || !b) return std::nullopt;
  return Estimate{a->value + b->value, a->error + b->error};
}

}  // namespace

std::string_view name_of(Unfitted reason) {
  constexpr std::array names{"few_samples", "inseparable", "shared_gpu"};
  return names[static_cast<std::size_t>(reason)];
}

std::string_view describe(Unfitted reason) {
  constexpr std::array texts{"too few samples", "always together with other work",
                             "another process on the GPU"};
  return texts[static_cast<std::size_t>(reason)];
}

std::string_view name_of(Bound bound) {
  constexpr std::array names{"memory", "compute", "latency", "size"};
  return names[static_cast<std::size_t>(bound)];
}

std::string_view unit_of(GpuFigure share) {
  switch (share) {
    case GpuFigure::dram:
      return "DRAM";
    case GpuFigure::l2:
      return "L2";
    case GpuFigure::l1:
      return "L1";
    case GpuFigure::tensor:
      return "Tensor";
    case GpuFigure::fp64:
      return "FP64";
    case GpuFigure::warps:
      return "Warps";
    default:
      return "Issue";
  }
}

KernelFigures& KernelFigures::operator+=(const KernelFigures& other) {
  reason = std::max(reason, other.reason);
  may_be_confined = may_be_confined || other.may_be_confined;
  if (!other.is_fitted()) return *this;
  for (std::size_t figure = 0; figure < figure_count; ++figure)
    totals[figure] = is_fitted() ? sum(totals[figure], other.totals[figure]) : other.totals[figure];
  launches += other.launches;
  threads += other.threads;
  time_ns += other.time_ns;
  few_blocks_ns += other.few_blocks_ns;
  empty_lanes_ns += other.empty_lanes_ns;
  multiprocessors = std::max(multiprocessors, other.multiprocessors);
  return *this;
}

std::optional<Estimate> KernelFigures::per_launch(GpuFigure bytes) const {
  return divided(totals[index_of(bytes)], launches);
}

std::optional<Estimate> KernelFigures::percent(GpuFigure share) const {
  std::optional<Estimate> mean = divided(totals[index_of(share)], time_ns);
  if (mean) mean->value = std::min(mean->value, 100.0);
  return mean;
}

std::optional<Estimate> KernelFigures::dram_bytes_per_second() const {
  return divided(sum(totals[index_of(GpuFigure::dram_read)], totals[index_of(GpuFigure::dram_write)]),
                 time_ns / 1e9);
}

std::optional<GpuFigure> KernelFigures::busiest(Bound kind) const {
  const GpuFigure unit = std::ranges::max(kind == Bound::memory ? memories : pipes, {}, [this](GpuFigure f) {
    return percent(f).value_or(Estimate{-1}).value;
  });
  return percent(unit) ? std::optional(unit) : std::nullopt;
}

double KernelFigures::percent_of_busiest(Bound kind) const {
  const std::optional<GpuFigure> unit = busiest(kind);
  return unit ? percent(*unit).value_or(Estimate{}).value : 0;
}

double KernelFigures::percent_of_own(GpuFigure share) const {
  const double of_all = percent(share).value_or(Estimate{}).value;
  const std::optional<Estimate> active = percent(GpuFigure::active);
  if (!active || 2 * few_blocks_ns > time_ns || active->value <= active->error ||
      active->value + active->error > most_active_of_a_part)
    return of_all;
  return 100 * of_all / active->value;
}

std::optional<GpuFigure> KernelFigures::unsampled_unit() const {
  for (const auto& units : {memories, pipes}) {
    for (const GpuFigure unit : units) {
      if (!percent(unit)) return unit;
    }
  }
  return std::nullopt;
}

std::optional<Bound> KernelFigures::bound() const {
  const double memory = percent_of_busiest(Bound::memory);
  const double compute = percent_of_busiest(Bound::compute);
  if (std::max(memory, compute) >= near_peak) return memory > compute ? Bound::memory : Bound::compute;
  if (percent_of_own(busiest(Bound::compute).value_or(GpuFigure::issue)) >= near_peak) return Bound::compute;
  if (percent_of_own(GpuFigure::l1) >= near_peak) return Bound::memory;
  if (unsampled_unit() || may_be_confined) return std::nullopt;
  return 2 * few_blocks_ns > time_ns ? Bound::size : Bound::latency;
}

}  // namespace cuprofile::cli
