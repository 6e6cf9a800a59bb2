#include "cli/features/feature.hpp"

#include <algorithm>

#include "cli/time/idle_findings.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

constexpr double least_share_of_blocking = 0.03;  // The cure is so cheap.
/// From the end of a kernel until the host has heard of it and the next one has reached the GPU.
constexpr double round_trip_of_launch_ns = 5000;

bool is_about_launches(const Finding& finding) {
  return finding.idle_cause == Cause::launches || finding.kind == "drain";
}

/// Without the variable, the host's work between two launches would lie behind the kernels.
double hidden_without_it_ns(const Profile& profile, const std::vector<Finding>& findings) {
  const TimeUse& use = profile.time_use;
  double idle_ns = use.idle_ns.value - use.tracing_ns.value;
  for (const Finding& finding : findings) {
    const bool is_about_host_work =
        finding.kind == "host_line" || finding.kind == "anomaly_detection" || finding.kind == "idle_gap";
    idle_ns -= is_about_host_work ? finding.stake_ns.value_or(0) : 0;
  }
  double launches = 0;
  for (const Activity& activity : profile.activities) launches += activity.count.value;
  return std::min(idle_ns, use.kernels_ns.value + launches * round_trip_of_launch_ns);
}

/// Finds `CUDA_LAUNCH_BLOCKING` left on. It needs no table: the notes say so.
class LaunchBlocking : public Feature {
 public:
  bool empty() const override { return true; }

  void revise_findings(const Profile& profile, std::vector<Finding>& findings) const override {
    const TimeUse& use = profile.time_use;
    const auto blocks = [](const LogFile& log) { return log.notes && log.notes->launch_blocking; };
    if (std::ranges::none_of((profile.times_job ? profile.times_job : profile.job)->logs, blocks) ||
        !runs_at_own_pace(use))
      return;
    const double ns = hidden_without_it_ns(profile, findings);
    if (!matters(ns, use, least_share_of_blocking)) return;
    for (Finding& finding : findings) {
      if (is_about_launches(finding)) finding.stake_ns = std::max(0.0, finding.stake_ns.value_or(0) - ns);
    }
    std::erase_if(findings, [&](const Finding& finding) {
      return is_about_launches(finding) &&
             (!finding.headline.empty() ||
              !matters(finding.stake_ns.value_or(0), use, least_share_of_launch_gaps));
    });
    findings.push_back({.kind = "launch_blocking",
                        .title = "CUDA_LAUNCH_BLOCKING is on",
                        .evidence = "each launch waits for its kernel, so the host and the GPU take turns",
                        .cure = "Unset it when you are not debugging. The program may set it itself.",
                        .stake_ns = ns,
                        .culprit = "after launches that block",
                        .relative_error = error_of_assumed_gain});
  }
};

}  // namespace

std::unique_ptr<Feature> make_launch_blocking_feature() { return std::make_unique<LaunchBlocking>(); }

}  // namespace cuprofile::cli
