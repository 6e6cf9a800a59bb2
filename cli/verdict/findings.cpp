#include "cli/verdict/findings.hpp"

#include <algorithm>
#include <tuple>

#include "cli/features/feature.hpp"
#include "cli/sums/counter_findings.hpp"
#include "cli/time/idle_findings.hpp"
#include "cli/time/timing_findings.hpp"

namespace cuprofile::cli {
namespace {

constexpr double least_stake = 0.001;  // Of all kernels' time.
/// Of the time after start-up. Its user can only change what a library's kernel is given, and a finding
/// without counters is only a lead.
constexpr double least_stake_of_a_lead = 0.02;

void drop_trifles(const Profile& profile, std::vector<Finding>& findings) {
  double kernels_ns = 0;
  for (const Activity& kernel : profile.activities) {
    if (kernel.kind == Kind::kernel && !kernel.slowed()) kernels_ns += kernel.total_ns();
  }
  const TimeUse& use = profile.time_use;
  const double own_pace_ns = use.after_start_up_ns() - use.counting_ns.value;
  std::erase_if(findings, [&](const Finding& f) {
    if (!f.stake_ns) return false;
    return *f.stake_ns < least_stake * kernels_ns ||
           (f.activity != nullptr && *f.stake_ns < least_stake_of_a_lead * own_pace_ns &&
            (f.counters.empty() || is_library_kernel(*f.activity)));
  });
}

}  // namespace

std::vector<Finding> findings_of(const Profile& profile) {
  std::vector<Finding> findings = timing_findings(profile);
  std::ranges::move(counter_findings(profile), std::back_inserter(findings));
  for (const auto& feature : profile.features) feature->add_findings(profile, findings);
  for (const auto& feature : profile.features) feature->revise_findings(profile, findings);
  add_exposed_communication(profile, findings);
  join_gaps_of_slow_launches(profile, findings);
  drop_trifles(profile, findings);
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return std::tie(a.stake_ns, a.wasted) > std::tie(b.stake_ns, b.wasted);
  });
  return findings;
}

}  // namespace cuprofile::cli
