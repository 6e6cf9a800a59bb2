#pragma once

#include <string>
#include <vector>

#include "cli/features/host/host_profile.hpp"

namespace cuprofile::cli::host_stacks {

/// Host work that keeps the GPU waiting, and that one change would cure.
struct HostCause {
  std::string place;  ///< "tokenize, train.py:16".
  std::string doing;  ///< What follows it in a sentence: ", which runs Python".
  std::string evidence;
  std::vector<const IdleStack*> stacks;
  SampledTime time;
  double between_launches_ns = 0;  ///< A part of that.
  const Frame* line = nullptr;     ///< With the most of it; null if it is spread over the program.
  double line_ns = 0;

  Chore chore = Chore::none;
  HostState state = HostState::running;
  std::string callee;
  bool is_of_small_callees = false;
  bool is_launching = false;    ///< Its line only takes its usual time for each of many launches.
  bool is_convolution = false;  ///< PyTorch's, in slow steps.
};

double ns_of(const HostCause& cause, IdlePart part);
bool is_in_brief_gaps(const HostCause& cause);

/// Whether so much sampled time is worth a finding.
bool is_worth_a_finding(const SampledTime& time, const TimeUse& use, double share);

/// Those that are worth a finding. No two share any time.
std::vector<HostCause> find_host_causes(const HostProfile& host, const TimeUse& use);

}  // namespace cuprofile::cli::host_stacks
