#pragma once

#include <string>

#include "cli/features/host/causes.hpp"
#include "cli/time/advice.hpp"

namespace cuprofile::cli::host_stacks {

/// What to change, by what the host does there and by the job's framework.
std::string cure_for(const HostCause& cause, const HostProfile& host, const Profile& profile);

/// Whether its line waits for the GPU in many copies of each step.
bool makes_many_copies(const HostCause& cause, const HostProfile& host);

/// For a line that waits for the GPU, whether it fetches results or only sends data.
std::string_view cure_for_drains(const Frame* line, const HostProfile& host, Framework framework);

}  // namespace cuprofile::cli::host_stacks
