#include "cli/sums/counter_findings.hpp"

#include <fmt/format.h>

#include "cli/output/units.hpp"
#include "cli/sums/metrics.hpp"
#include "common/format/escape.hpp"
#include "common/support/demangle.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

using Value = std::optional<double>;

// An access that is merely misaligned has an efficiency of 80 %, and seldom repays the work of curing it.
constexpr double least_wasted_sectors = 0.25;
constexpr double least_wasted_passes = 0.25;
constexpr double least_divergent_share = 0.05;
constexpr double least_divergent_warps = 0.5;
// A share of divergent branches: more than a bounds check at the end of the data causes, and less than one
// split for each warp of a long loop.
constexpr double least_divergent_share_without_warps = 0.001;
constexpr double least_share_of_instructions = 0.05;
constexpr double least_per_warp = 2;
// Less waste in a launch than this is lost in the microsecond that any launch takes.
constexpr double least_per_launch = 256;
constexpr double least_share_of_kernel = 0.1;  // The time of the shapes that show the waste.
constexpr double least_counted_length = 0.8;   // Of the launches that take the time.

// Parts of the names of kernels whose source the user has no hand in.
constexpr std::string_view library_marks[] = {"cudnn",         "cublas",       "cutlass",
                                              "nvjet_",        "_xmma_",       "ampere_",
                                              "volta_",        "turing_",      "cusparse",
                                              "cusolver",      "curand",       "regular_fft",
                                              "vector_fft",    "at::native::", "at_cuda_detail::",
                                              "cub::",         "thrust::",     "pytorch_flash::",
                                              "gemmk1_kernel", "gemv2",        "splitKreduce_kernel",
                                              "cupy_"};
constexpr std::string_view library_cure =
    "This kernel is a library's, so change what it is given: contiguous and aligned data, another layout, "
    "sizes that are multiples of 8. Or try a newer release.";

/// What one rule saw in one kernel.
struct Waste {
  std::vector<std::string> counters;  ///< The counters that measure it.
  double per_launch = 0;
  Value share;  ///< The wasted part of the sectors, passes or instructions.
  std::string evidence;
};

std::optional<Waste> uncoalesced(const Counts& kernel, const std::string& prefix, std::string_view accesses) {
  const Value excess = kernel.per_launch(prefix + "_incoherent");
  const Value ideal = kernel.per_launch(prefix + "_coherent");
  if (!excess || *excess == 0) return std::nullopt;
  Waste waste{{prefix + "_incoherent"},
              *excess,
              std::nullopt,
              fmt::format("{}_incoherent is {} per launch", prefix, format_count(*excess))};
  if (!ideal) {
    const Value all_warps = warps(kernel);
    return all_warps && *excess < least_per_warp * *all_warps ? std::nullopt : std::optional(waste);
  }
  const double share = *excess / (*excess + *ideal);
  if (share < least_wasted_sectors) return std::nullopt;
  waste.share = share;
  waste.evidence = fmt::format("{} efficiency is {}: {}, and {}_coherent {}", accesses,
                               format_percent(1 - share), waste.evidence, prefix, format_count(*ideal));
  if (prefix == "gst") waste.evidence += "; atomics are not counted";
  return waste;
}

std::optional<Waste> divergence(const Counts& kernel) {
  const Value splits = kernel.per_launch("divergent_branch");
  if (!splits || *splits == 0) return std::nullopt;
  const double branches = kernel.per_launch("branch").value_or(0);
  const double all_warps = warps(kernel).value_or(0);
  const double of_branches = branches > 0 ? std::min(1.0, *splits / branches) : 0;
  const double per_warp = all_warps > 0 ? *splits / all_warps : 0;
  const bool harmless = all_warps > 0
                            ? of_branches < least_divergent_share && per_warp < least_divergent_warps
                            : branches > 0 && of_branches < least_divergent_share_without_warps;
  if (harmless) return std::nullopt;

  Waste waste{{"divergent_branch"},
              *splits,
              std::nullopt,
              fmt::format("divergent_branch is {} per launch", format_count(*splits))};
  if (branches > 0) waste.evidence += fmt::format(", {} of all branches", format_percent(of_branches));
  if (all_warps > 0) waste.evidence += fmt::format(", {} for each warp", format_count(per_warp));
  if (const Value lanes = active_lanes(kernel)) {
    waste.share = std::max(0.0, 1 - *lanes);
  } else if (branches > 0 || all_warps > 0) {
    waste.share = std::max(of_branches, std::min(1.0, per_warp)) / 2;  // A split warp runs both paths.
  }
  return waste;
}

/// For waste that takes issue slots, and so is compared with the instruction count. `in_instructions` says
/// that this count includes it, as it does local loads and not bank conflicts.
std::optional<Waste> issue_waste(const Counts& kernel, std::vector<std::string> counters,
                                 bool in_instructions) {
  std::erase_if(counters, [&](const std::string& counter) { return !kernel.counters.contains(counter); });
  Waste waste{counters};
  for (const std::string& counter : counters) {
    const double count = kernel.per_launch(counter).value_or(0);
    waste.per_launch += count;
    waste.evidence +=
        fmt::format("{}{} is {}", waste.evidence.empty() ? "" : " and ", counter, format_count(count));
  }
  if (waste.per_launch == 0) return std::nullopt;
  waste.evidence += " per launch";
  if (const double instructions = warp_instructions(kernel).value_or(0); instructions > 0) {
    const double share =
        std::min(1.0, waste.per_launch / (instructions + (in_instructions ? 0 : waste.per_launch)));
    if (share < least_share_of_instructions) return std::nullopt;
    waste.share = share;
    waste.evidence += fmt::format(", with {} instructions in all", format_count(instructions));
  } else if (const double all_warps = warps(kernel).value_or(0); all_warps > 0) {
    if (waste.per_launch < least_per_warp * all_warps) return std::nullopt;
    waste.evidence += fmt::format(", {} for each warp", format_count(waste.per_launch / all_warps));
  }
  return waste;
}

std::optional<Waste> bank_conflicts(const Counts& kernel) {
  std::string counter = first_counter(kernel, {"shared_serialize", "l1_shared_bank_conflict"});
  const Value both = kernel.per_launch("warp_serialize");
  if (counter.empty() && both > kernel.per_launch("constant_serialize")) counter = "warp_serialize";
  std::optional<Waste> waste = issue_waste(kernel, {counter}, false);
  const double accesses = shared_accesses(kernel).value_or(0);
  if (!waste || accesses == 0) return waste;
  const double share = waste->per_launch / (waste->per_launch + accesses);
  if (share < least_wasted_passes) return std::nullopt;
  waste->share = waste->share.value_or(share);
  waste->evidence +=
      fmt::format(", {} for each shared memory access", format_count(waste->per_launch / accesses));
  return waste;
}

struct Rule {
  std::string_view kind;
  std::string_view title;
  std::string_view unit;
  std::optional<Waste> (*apply)(const Counts&);
  std::string_view cure;
};

constexpr auto rules = std::to_array<Rule>({
    {"uncoalesced_loads", "Uncoalesced loads", "sectors",
     [](const Counts& k) { return uncoalesced(k, "gld", "load"); },
     "Let neighbouring threads read neighbouring addresses: give threadIdx.x the fastest index, use a struct "
     "of arrays, or stage the data through shared memory."},
    {"uncoalesced_stores", "Uncoalesced stores", "sectors",
     [](const Counts& k) { return uncoalesced(k, "gst", "store"); },
     "Let neighbouring threads write neighbouring addresses: give threadIdx.x the fastest index, or gather a "
     "tile in shared memory and write it by rows."},
    {"divergence", "Divergent branches", "splits", divergence,
     "Make the condition the same across a warp: sort or group the work by the path that it takes."},
    {"bank_conflicts", "Bank conflicts", "passes", bank_conflicts,
     "Spread a warp's shared memory accesses over the 32 banks: pad each row of the tile by one element, or "
     "swizzle the index."},
    {"constant_conflicts", "Constant memory conflicts", "passes",
     [](const Counts& k) { return issue_waste(k, {"constant_serialize"}, false); },
     "Constant memory serves a warp one address at a time: keep tables that each thread indexes for itself "
     "in shared or global memory."},
    {"local_memory", "Local memory traffic", "instructions",
     [](const Counts& k) {
       return issue_waste(k, {"local_load", "local_store"}, true);
     },
     "Keep the data in registers: index local arrays by constants and unroll their loops; if nvcc -Xptxas -v "
     "shows spills, raise the register limit."},
});

/// The launches of one shape.
struct ShapeOfKernel {
  Shape shape;
  RowSums sums;
  std::vector<const Counts*> parts;
  double share = 0;  ///< Of the kernel's time.
};

std::vector<ShapeOfKernel> shapes_of(const Activity& kernel) {
  std::vector<ShapeOfKernel> shapes;
  for (const auto& [key, part] : kernel.parts) {
    if (shapes.empty() || shapes.back().shape != key.first) shapes.push_back({key.first});
    shapes.back().sums += part.sums;
    shapes.back().parts.push_back(&part);
  }
  double all_ns = 0;
  for (ShapeOfKernel& shape : shapes) {
    const RowSums& sums = shape.sums;
    shape.share = sums.best().total_for(sums.calls());
    if (sums.only_slowed() && !kernel.sums.only_slowed())
      shape.share = std::min(shape.share, kernel.sums.own.total_for(sums.calls()));
    all_ns += shape.share;
  }
  for (ShapeOfKernel& shape : shapes) shape.share = all_ns > 0 ? shape.share / all_ns : 1;
  return shapes;
}

/// Counting only slows a launch. So if even the longest counted one is short, none was of the size that
/// matters.
bool was_counted_at_size(const RowSums& sums) {
  return sums.slowed.calls == 0 ||
         static_cast<double>(sums.slowed.max_ns) >= least_counted_length * sums.typical_ns();
}

std::optional<Finding> apply(const Rule& rule, const Activity& kernel,
                             const std::vector<ShapeOfKernel>& shapes) {
  Finding finding{&kernel, rule.kind, std::string(rule.title)};
  double heaviest = -1;
  double of_kernel = 0;
  Value wasted_share;
  for (const ShapeOfKernel& shape : shapes) {
    if (!was_counted_at_size(shape.sums)) continue;
    std::optional<Waste> waste;
    const Counts* source = nullptr;
    for (const Counts* part : shape.parts) {
      std::optional<Waste> found = rule.apply(*part);
      if (!found || found->per_launch < least_per_launch || (waste && waste->share)) continue;
      waste = std::move(found);
      source = part;
    }
    if (!waste) continue;
    of_kernel += shape.share;
    if (waste->share) wasted_share = wasted_share.value_or(0) + *waste->share * shape.share;
    finding.wasted += waste->per_launch * static_cast<double>(shape.sums.calls()) * kernel.calls_per_row();
    if (shape.share <= heaviest) continue;
    heaviest = shape.share;
    finding.counters = waste->counters;
    finding.evidence = waste->evidence;
    finding.counted_launches = source->counters.at(finding.counters.front()).rows;
    finding.shape = shape.shape.text();
  }
  if (of_kernel < least_share_of_kernel) return std::nullopt;

  if (wasted_share && !kernel.slowed())
    finding.stake_ns = *wasted_share * kernel.total_ns() * kernel.exclusive_share().value_or(1);
  finding.wasted_unit = rule.unit;
  finding.cure = is_library_kernel(kernel) ? library_cure : rule.cure;
  return finding;
}

}  // namespace

bool is_library_kernel(const Activity& kernel) {
  // The function's own name: a user's kernel may well take a library's types.
  const std::string function = demangle(unescape_cell(kernel.method));
  const std::string_view head = function_of(function);
  return std::ranges::any_of(library_marks, [&](std::string_view mark) { return contains(head, mark); });
}

std::vector<Finding> counter_findings(const Profile& profile) {
  std::vector<Finding> findings;
  for (const Activity& kernel : profile.activities) {
    const std::vector<ShapeOfKernel> shapes = shapes_of(kernel);
    for (const Rule& rule : rules) {
      if (std::optional<Finding> finding = apply(rule, kernel, shapes))
        findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

}  // namespace cuprofile::cli
