#include <fmt/format.h>

#include "cli/features/gpu_metrics/outputs.hpp"
#include "cli/features/tunable_kernel.hpp"
#include "cli/output/units.hpp"
#include "cli/sums/counter_findings.hpp"
#include "cli/time/advice.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

/// What a well-tuned kernel reaches of a unit's peak.
constexpr double limit_percent = 80;
constexpr double least_exclusive_share = 0.75;
constexpr double least_throttled_share = 0.1;
constexpr double least_lost_clock = 0.05;

/// Coalesced loads keep the caches no busier than the issue of instructions, or than DRAM behind them.
constexpr double least_cache_percent = 30;
constexpr double least_cache_over_issue = 4;
constexpr double least_cache_over_dram = 2;

/// A stake is what lies between a unit's use and its limit, and so is as uncertain as that use.
double error_of_headroom(const Estimate& percent) {
  return percent.error / std::max(limit_percent - percent.value, 1.0);
}

/// Samples cannot tell this from a kernel that works within the caches, so it is only a suspicion.
std::optional<Finding> suspect_wasted_accesses(const Activity& kernel, const KernelFigures& figures,
                                               const Job& job) {
  const std::optional<Estimate> dram = figures.percent(GpuFigure::dram);
  const double cache = figures.percent_of_busiest(Bound::memory);
  if (!dram || cache < least_cache_percent || cache < least_cache_over_dram * (dram->value + dram->error) ||
      cache < least_cache_over_issue * figures.percent_of_busiest(Bound::compute) ||
      kernel.counters.contains("gld_incoherent") || is_library_kernel(kernel)) {
    return std::nullopt;
  }
  return Finding{
      .activity = &kernel,
      .kind = "suspect_uncoalesced",
      .title = "Probably uncoalesced accesses",
      .evidence =
          fmt::format("it keeps {} at ~{:.0f}% of its peak with few instructions, and DRAM only at ~{:.0f}%",
                      unit_of(figures.busiest(Bound::memory).value_or(GpuFigure::l1)), cache, dram->value),
      .cure =
          "Let neighbouring threads touch neighbouring addresses; a transposed or strided view does not. "
          "This counts the waste" +
          rerun_with(job, "-s -c coalescing"),
      .stake_ns = exclusive_ns_of(kernel) * (1 - dram->value / limit_percent),
      .relative_error = error_of_headroom(*dram)};
}

/// The frames of all resident threads overflow L2 from some 200 bytes each. A frame need not be used, so the
/// kernel must also write about as much to DRAM.
std::optional<Finding> suspect_spills(const Activity& kernel, const KernelFigures& figures, const Job& job) {
  constexpr std::uint64_t least_frame_bytes = 256;
  constexpr double least_share_of_traffic = 0.25;
  const std::optional<Estimate> read = figures.per_launch(GpuFigure::dram_read);
  const std::optional<Estimate> written = figures.per_launch(GpuFigure::dram_write);
  if (!read || !written || figures.frame_bytes < least_frame_bytes || figures.bound() == Bound::compute ||
      kernel.counters.contains("local_store") || is_library_kernel(kernel))
    return std::nullopt;
  const double frames_bytes = static_cast<double>(figures.frame_bytes) * figures.threads / figures.launches;
  const double spilled = std::min(frames_bytes, written->value);
  const double share = (spilled + std::min(spilled, read->value)) / (read->value + written->value);
  if (spilled == 0 || 2 * written->value < frames_bytes || share < least_share_of_traffic)
    return std::nullopt;
  return Finding{
      .activity = &kernel,
      .kind = "suspect_spills",
      .title = "Probably spilled registers",
      .evidence = concat("each thread has ", figures.frame_bytes, " bytes of local memory, which can be ~",
                         format_percent(share, 0), " of its DRAM traffic"),
      .cure =
          "Give each thread less to hold: a smaller tile, more threads, or no large local arrays. This "
          "counts "
          "the accesses" +
          rerun_with(job, "-s -c local_memory"),
      .stake_ns = exclusive_ns_of(kernel) * share,
      .relative_error = (read->error + written->error) / (read->value + written->value)};
}

/// An instruction takes as long for one lane as for 32. If the blocks are also too few, `size_bound` tells
/// that.
std::optional<Finding> narrow_blocks(const Activity& kernel, const KernelFigures& figures) {
  constexpr double least_empty_share = 0.5;
  const double empty = figures.is_fitted() ? figures.empty_lanes_ns / figures.time_ns : 0;
  const std::optional<Estimate> dram = figures.percent(GpuFigure::dram);
  if (empty < least_empty_share || !dram || dram->value >= limit_percent ||
      2 * figures.few_blocks_ns > figures.time_ns || is_library_kernel(kernel))
    return std::nullopt;
  return Finding{.activity = &kernel,
                 .kind = "narrow_blocks",
                 .title = "Blocks smaller than a warp",
                 .evidence = concat("they leave ", format_percent(empty, 0), " of each warp's lanes empty"),
                 .cure = "Give each block a multiple of 32 threads, such as 128 or 256.",
                 .stake_ns = exclusive_ns_of(kernel) * std::min(empty, 1 - dram->value / limit_percent),
                 .relative_error = error_of_headroom(*dram)};
}

std::optional<Finding> far_from_limits(const Activity& kernel, const KernelFigures& figures, const Job& job) {
  const std::optional<Bound> bound = figures.bound();
  if (bound != Bound::latency && bound != Bound::size) return std::nullopt;
  // Only its author can hide a kernel's latency.
  if (bound == Bound::latency && is_library_kernel(kernel)) return std::nullopt;
  // What it leaves of the GPU, other streams may be using.
  if (kernel.exclusive_share().value_or(1) < least_exclusive_share) return std::nullopt;
  const double memory = figures.percent_of_busiest(Bound::memory);
  const double compute = figures.percent_of_busiest(Bound::compute);
  const std::string use =
      fmt::format("it uses ~{:.0f}% of the peak of memory, and ~{:.0f}% of that of compute", memory, compute);
  Finding finding =
      bound == Bound::size
          ? Finding{&kernel, "size_bound", "Too few blocks",
                    fmt::format("it has fewer blocks than the GPU's {} multiprocessors; {}",
                                figures.multiprocessors, use),
                    "Split the work into more blocks, batch several launches into one, or run it beside "
                    "other kernels on another stream."}
          : Finding{&kernel, "latency_bound", "Latency", use,
                    "Give the GPU more to do while warps wait: more resident warps, more independent work in "
                    "each thread, or fewer atomics on one address. This names the lines that wait" +
                        rerun_with(job, "-s --stalls")};
  if (is_library_kernel(kernel))
    finding.cure =
        "This kernel is a library's, so give it more at once: a larger batch, or several calls in one.";
  finding.stake_ns = exclusive_ns_of(kernel) * (1 - std::max(memory, compute) / limit_percent);
  if (const auto unit = figures.busiest(memory > compute ? Bound::memory : Bound::compute))
    finding.relative_error = error_of_headroom(figures.percent(*unit).value_or(Estimate{}));
  return finding;
}

/// A GPU can be throttled while it waits, and that costs nothing.
std::optional<Finding> throttling(const Samples& samples, const Profile& profile) {
  double busy_ns = 0;  // Of each GPU.
  for (const Activity& activity : profile.activities)
    busy_ns += exclusive_ns_of(activity) / static_cast<double>(std::max<std::size_t>(profile.gpus.size(), 1));
  const SampledGpu* worst = nullptr;
  std::size_t throttled = 0;
  double stake_ns = 0;
  for (const SampledGpu& gpu : samples.gpus) {
    if (gpu.throttled_ns == 0 || gpu.throttled_ns < least_throttled_share * gpu.sm_mhz.time_ns) continue;
    // Matrix products take a healthy GPU to its default power limit, and there it can lose a fifth of its
    // clock.
    if (gpu.throttle == throttle::power_cap && gpu.lowered_limit.watts == 0) continue;
    double lost = gpu.top_mhz > 0 ? 1 - gpu.throttled_mhz.mean().value_or(gpu.top_mhz) / gpu.top_mhz : 0;
    // One that was too hot all the time has not shown its full clock.
    if (gpu.throttle != throttle::power_cap && gpu.throttled_ns >= gpu.sm_mhz.time_ns) lost = 1;
    if (lost < least_lost_clock) continue;
    ++throttled;
    stake_ns += lost * std::min(gpu.throttled_ns, busy_ns);
    if (worst == nullptr || gpu.throttled_ns > worst->throttled_ns) worst = &gpu;
  }
  if (worst == nullptr) return std::nullopt;
  const bool by_power_alone = worst->throttle == throttle::power_cap;
  const LoweredPowerLimit& limit = worst->lowered_limit;
  Finding finding{
      nullptr, "throttling", "Throttling",
      fmt::format("{} was held back by {} for {}, at {:.0f} MHz against {:.0f} at most{}", worst->label,
                  by_power_alone ? fmt::format("a power limit of {} W", limit.watts)
                  : (worst->throttle & throttle::heat) != 0 ? "heat"
                                                            : "its power supply or heat",
                  format_time(std::min(worst->throttled_ns, busy_ns)),
                  worst->throttled_mhz.mean().value_or(0), worst->top_mhz,
                  throttled > 1 ? concat("; ", throttled, " GPUs were throttled") : ""),
      by_power_alone
          ? fmt::format(
                "Its default limit is {0} W. An administrator can go back to that: nvidia-smi -pl {0}",
                limit.default_watts)
          : "Have the node's cooling and power supply checked, and use another node meanwhile."};
  finding.stake_ns = stake_ns;
  return finding;
}

}  // namespace

// Waste counts only if it fills the unit that is at its limit: wasted sectors can be why DRAM is.
bool cannot_help(const Finding& finding, const KernelFigures& figures) {
  const std::optional<Bound> bound = figures.bound();
  if (finding.wasted_unit.empty() || (bound != Bound::memory && bound != Bound::compute) ||
      figures.percent_of_busiest(*bound) < limit_percent) {
    return false;
  }
  const std::optional<GpuFigure> unit = figures.busiest(*bound);
  if (finding.kind == "local_memory") return bound == Bound::compute && unit != GpuFigure::issue;
  if (finding.kind.starts_with("uncoalesced")) return bound != Bound::memory;
  return finding.kind == "bank_conflicts" ? unit != GpuFigure::l1 : bound != Bound::compute;
}

void add_sampled_findings(const Samples& samples, const Profile& profile, std::vector<Finding>& findings) {
  const auto add = [&findings](std::optional<Finding> finding) {
    if (finding) findings.push_back(std::move(*finding));
  };
  for (const Activity& kernel : profile.activities) {
    const KernelFigures* figures = is_worth_tuning(kernel) ? figures_of(samples, profile, kernel) : nullptr;
    if (figures == nullptr) continue;
    std::optional<Finding> cause = narrow_blocks(kernel, *figures);
    if (!cause) cause = suspect_spills(kernel, *figures, *samples.job);
    if (!cause) cause = suspect_wasted_accesses(kernel, *figures, *samples.job);
    add(cause ? std::move(cause) : far_from_limits(kernel, *figures, *samples.job));
  }
  add(throttling(samples, profile));
}

}  // namespace cuprofile::cli
