#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/profile/finding.hpp"

namespace cuprofile::cli {

/// A share of the time after start-up from which something is worth a finding.
inline constexpr double least_share_of_run = 0.1;
/// Any job has some gaps between its launches.
inline constexpr double least_share_of_launch_gaps = 0.25;

/// Whether even the lowest estimate is such a share, and long enough to be worth anyone's time.
bool matters(const Figure& ns, const TimeUse& use, double share = least_share_of_run);

/// "12% of the time after start-up".
std::string share_of_run(const Figure& ns, const TimeUse& use);

/// Where counting sets the pace, the gaps and the waits are its own.
bool runs_at_own_pace(const TimeUse& use);

/// The share of the time in which the GPUs were busy by the tables of sums, if the rows that were kept say
/// otherwise and so do not speak for the run.
std::optional<Figure> busy_share_against_rows(const Profile& profile);

std::vector<Finding> idle_findings(const Profile& profile);

/// Adds longer gaps, of which the host is known to have spent `ns` on launching, to the finding on tiny ones.
/// If there is none, they may make one together.
void add_slow_launches(const Profile& profile, double ns, std::vector<Finding>& findings);

/// A host that cannot keep up with its launches takes somewhat longer for a few of them. Where nothing has
/// explained those gaps, they are no finding of their own.
void join_gaps_of_slow_launches(const Profile& profile, std::vector<Finding>& findings);

/// "in cudaMalloc", "in the range 'load'", "in its own code".
std::string describe_cause(const IdleGroup& group);

/// The gaps of each cause, the longest first. `before` and `after` are those of the cause's largest group.
std::vector<IdleGroup> idle_by_cause(const Profile& profile);

}  // namespace cuprofile::cli
