#include "cli/analysis/findings.hpp"

#include <fmt/format.h>

#include "cli/analysis/metrics.hpp"
#include "cli/output/units.hpp"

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
constexpr double least_stake = 0.001;  // Of all kernels' time.
constexpr double least_imbalance = 0.2;
constexpr double least_imbalance_of_all_time = 0.05;
constexpr double least_imbalance_ns = 100e3;

/// What one rule saw in one kernel.
struct Waste {
  std::vector<std::string> counters;  ///< The counters that measure it.
  double per_launch = 0;
  Value share;  ///< The wasted part of the sectors, passes or instructions.
  std::string evidence;
};

std::optional<Waste> uncoalesced(const Activity& kernel, const std::string& prefix,
                                 std::string_view accesses) {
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
  return waste;
}

std::optional<Waste> divergence(const Activity& kernel) {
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
  const Value lanes = kernel.per_launch("thread_inst_executed");
  if (const double instructions = warp_instructions(kernel).value_or(0); lanes && instructions > 0) {
    waste.share = std::max(0.0, 1 - *lanes / (32 * instructions));
  } else if (branches > 0 || all_warps > 0) {
    waste.share = std::max(of_branches, std::min(1.0, per_warp)) / 2;  // A split warp runs both paths.
  }
  return waste;
}

/// For waste that takes issue slots, and so is compared with the instruction count. `in_instructions` says
/// that this count includes it, as it does local loads and not bank conflicts.
std::optional<Waste> issue_waste(const Activity& kernel, std::vector<std::string> counters,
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

std::optional<Waste> bank_conflicts(const Activity& kernel) {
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
  std::optional<Waste> (*apply)(const Activity&);
  std::string_view cure;
};

constexpr auto rules = std::to_array<Rule>({
    {"uncoalesced_loads", "Uncoalesced loads", "sectors",
     [](const Activity& k) { return uncoalesced(k, "gld", "load"); },
     "Let neighbouring threads read neighbouring addresses: give threadIdx.x the fastest index, use a struct "
     "of arrays, or stage the data through shared memory."},
    {"uncoalesced_stores", "Uncoalesced stores", "sectors",
     [](const Activity& k) { return uncoalesced(k, "gst", "store"); },
     "Let neighbouring threads write neighbouring addresses: give threadIdx.x the fastest index, or gather a "
     "tile in shared memory and write it by rows."},
    {"divergence", "Divergent branches", "splits", divergence,
     "Make the condition the same across a warp: sort or group the work by the path that it takes."},
    {"bank_conflicts", "Bank conflicts", "passes", bank_conflicts,
     "Spread a warp's shared memory accesses over the 32 banks: pad each row of the tile by one element, or "
     "swizzle the index."},
    {"constant_conflicts", "Constant memory conflicts", "passes",
     [](const Activity& k) { return issue_waste(k, {"constant_serialize"}, false); },
     "Constant memory serves a warp one address at a time: keep tables that each thread indexes for itself "
     "in shared or global memory."},
    {"local_memory", "Local memory traffic", "instructions",
     [](const Activity& k) {
       return issue_waste(k, {"local_load", "local_store"}, true);
     },
     "Keep the data in registers: index local arrays by constants and unroll their loops; if nvcc -Xptxas -v "
     "shows spills, raise the register limit."},
});

void find_place(const Activity& kernel, const std::vector<std::string>& counters, Finding& finding) {
  double all = 0;
  double most = 0;
  for (const auto& [place, counts] : kernel.places) {
    double here = 0;
    for (const std::string& counter : counters) {
      if (const auto count = counts.find(counter); count != counts.end())
        here += static_cast<double>(count->second);
    }
    all += here;
    if (here > most && !place.empty()) {
      most = here;
      finding.place = place;
    }
  }
  if (all > 0) finding.place_share = most / all;
}

/// Slowed times say nothing of balance: counted launches of ranks that share a GPU wait for each other.
std::optional<Finding> imbalance_finding(const Profile& profile, const Activity& kernel) {
  const auto imbalance = imbalance_of(kernel);
  if (!imbalance || kernel.slowed()) return std::nullopt;
  const Rank& slowest = profile.ranks_of(kernel)[imbalance->slowest];
  const double behind_ns = imbalance->slowest_ns - imbalance->mean_ns;
  if (!slowest.number || imbalance->excess() < least_imbalance || behind_ns < least_imbalance_ns ||
      imbalance->excess() * kernel.share < least_imbalance_of_all_time) {
    return std::nullopt;
  }
  Finding finding{
      &kernel, "imbalance", "Imbalance between ranks",
      fmt::format("{} takes {}, {} more than the mean of {} ranks", slowest.with_host(),
                  format_time(imbalance->slowest_ns), format_percent(imbalance->excess()), imbalance->ranks),
      "Even out the work among the ranks. If it is even, look at that rank's GPU: its clocks, and who "
      "else uses it."};
  finding.stake_ns = behind_ns * static_cast<double>(imbalance->ranks);  // What the others wait, together.
  return finding;
}

}  // namespace

std::string describe_stake(const Finding& finding) {
  if (finding.stake_ns) return fmt::format("up to {} at stake", format_time(*finding.stake_ns));
  return fmt::format("{:.0f} {} wasted", finding.wasted, finding.wasted_unit);
}

std::vector<Finding> findings_of(const Profile& profile) {
  std::vector<Finding> findings;
  for (const Activity& kernel : profile.activities) {
    if (kernel.kind != Kind::kernel) continue;
    for (const Rule& rule : rules) {
      const std::optional<Waste> waste = rule.apply(kernel);
      if (!waste) continue;
      Finding finding{&kernel, rule.kind, rule.title, waste->evidence, rule.cure};
      if (waste->share && !kernel.slowed()) finding.stake_ns = *waste->share * kernel.total_ns();
      finding.wasted = waste->per_launch * static_cast<double>(kernel.calls());
      finding.wasted_unit = rule.unit;
      find_place(kernel, waste->counters, finding);
      findings.push_back(std::move(finding));
    }
    if (auto finding = imbalance_finding(profile, kernel)) findings.push_back(std::move(*finding));
  }
  double kernels_ns = 0;
  for (const Activity& kernel : profile.activities) {
    if (kernel.kind == Kind::kernel && !kernel.slowed()) kernels_ns += kernel.total_ns();
  }
  std::erase_if(findings,
                [&](const Finding& f) { return f.stake_ns && *f.stake_ns < least_stake * kernels_ns; });
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return std::tie(a.stake_ns, a.wasted) > std::tie(b.stake_ns, b.wasted);
  });
  return findings;
}

}  // namespace cuprofile::cli
