#include "cli/time/timing_findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <initializer_list>

#include "cli/job/job_warnings.hpp"
#include "cli/output/units.hpp"
#include "cli/profile/shared_columns.hpp"
#include "cli/sums/metrics.hpp"
#include "cli/time/advice.hpp"
#include "cli/time/idle_findings.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

constexpr double least_imbalance = 0.2;
constexpr double least_imbalance_of_all_time = 0.05;
constexpr double least_imbalance_ns = 100e3;

void add_dead_ranks(const Profile& profile, std::vector<Finding>& findings) {
  if (profile.dead_ranks.empty()) return;
  const std::vector<Rank>& ranks = profile.gpu_ranks();
  const DeadRank& first = *std::ranges::min_element(profile.dead_ranks, {},
                                                    [](const DeadRank& dead) { return dead.outlived.start; });
  const auto outlived_ns = static_cast<double>(first.outlived.length());
  findings.push_back(
      {.kind = "dead_rank",
       .title = "A rank died",
       .evidence = fmt::format(
           "{} did not end in order; its work stops {} after the first row, and that of others {} later",
           ranks[first.rank].with_host(), format_time(since_first_row(profile, first.outlived.start)),
           format_time(outlived_ns)),
       .cure = "Look at that rank's output, and at its node's log for a kill for want of memory.",
       .stake_ns = outlived_ns * static_cast<double>(ranks.size())});
}

const Activity* largest_of(const Profile& profile, std::initializer_list<std::string_view> prefixes) {
  const auto largest = std::ranges::find_if(profile.activities, [&](const Activity& activity) {
    return std::ranges::any_of(prefixes,
                               [&](std::string_view prefix) { return activity.name.starts_with(prefix); });
  });
  return largest != profile.activities.end() ? &*largest : nullptr;
}

void add_pageable_copies(const Profile& profile, std::vector<Finding>& findings) {
  const TimeUse& use = profile.time_use;
  if (!matters(use.pageable_ns, use)) return;
  findings.push_back({.kind = "pageable_copies",
                      .title = "Copies of pageable memory",
                      .evidence = fmt::format("they take {}, and no kernel runs meanwhile",
                                              share_of_run(use.pageable_ns, use)),
                      .cure = std::string(cure_for_pageable_copies(framework_of(profile))),
                      .stake_ns = use.pageable_ns.value,
                      .example = largest_of(profile, {"memcpyHtoD", "memcpyDtoH"})});
}

void add_other_copies(const Profile& profile, std::vector<Finding>& findings) {
  constexpr double least_share_of_transfers = 0.25;
  const TimeUse& use = profile.time_use;
  if (matters(use.device_copies_ns, use)) {
    findings.push_back({.kind = "device_copies",
                        .title = "Copies within the GPU",
                        .evidence = concat("they take ", share_of_run(use.device_copies_ns, use),
                                           ", and no kernel runs meanwhile"),
                        .cure = std::string(cure_for_device_copies(framework_of(profile))),
                        .stake_ns = use.device_copies_ns.value,
                        .example = largest_of(profile, {"memcpyDtoD"})});
  }
  // Overlap can hide no more of them than there are kernels, and is at work already if much is hidden.
  const Activity* transfer = largest_of(profile, {"memcpyHtoD", "memcpyDtoH"});
  const Figure pinned_ns = use.transfers_ns - use.pageable_ns;
  if (transfer == nullptr || transfer->exclusive_share() < 0.9 || matters(use.pageable_ns, use) ||
      !matters(pinned_ns, use, least_share_of_transfers) ||
      !matters(use.kernels_ns, use, least_share_of_transfers))
    return;
  findings.push_back(
      {.kind = "exposed_copies",
       .title = "Copies and kernels take turns",
       .evidence = concat("copies to and from the host take ", share_of_run(pinned_ns, use),
                          ", and no kernel runs meanwhile"),
       .cure =
           "Copy the next batch on a second stream while this one is worked on, or keep the data on the GPU.",
       .stake_ns = std::min(pinned_ns.value, use.kernels_ns.value),
       .example = transfer});
}

void add_shared_gpus(const Profile& profile, std::vector<Finding>& findings) {
  double contended_ns = 0;
  const Gpu* worst = nullptr;
  for (const Gpu& gpu : profile.gpus) {
    contended_ns += gpu.contended_ns;
    if (worst == nullptr || gpu.contended_ns > worst->contended_ns) worst = &gpu;
  }
  if (!matters(contended_ns, profile.time_use)) return;
  findings.push_back(
      {.kind = "shared_gpu",
       .title = "Processes share a GPU",
       .evidence = fmt::format("{} use GPU {} on {}; they are in each other's way for {}",
                               name_ranks(profile.gpu_ranks(), worst->ranks), worst->index.value_or(0),
                               worst->host, share_of_run(contended_ns, profile.time_use)),
       .cure = "Give each rank a GPU of its own, by cudaSetDevice or CUDA_VISIBLE_DEVICES. If they must "
               "share, run MPS, without which they take turns.",
       .stake_ns = contended_ns});
}

/// Slowed times say nothing of balance: counted launches of ranks that share a GPU wait for each other. And
/// the rank that spends longest in a communication kernel is the one that came first.
void add_imbalance(const Profile& profile, const Activity& kernel, std::vector<Finding>& findings) {
  const auto imbalance = imbalance_of(kernel);
  if (!imbalance || kernel.kind != Kind::kernel || kernel.slowed() || kernel.communicates) return;
  const Rank& slowest = profile.ranks_of(kernel)[imbalance->slowest];
  const double behind_ns = imbalance->slowest_ns - imbalance->mean_ns;
  if (behind_ns < kernel.total.with_value(imbalance->slowest_ns).error) return;
  if (!slowest.number || imbalance->excess() < least_imbalance || behind_ns < least_imbalance_ns ||
      imbalance->excess() * kernel.share < least_imbalance_of_all_time) {
    return;
  }
  // Where ranks take turns on a GPU, a kernel's time holds the others' turns.
  const auto sharing = std::ranges::find(findings, std::string_view("shared_gpu"), &Finding::kind);
  if (sharing != findings.end() && behind_ns * static_cast<double>(imbalance->ranks) <= sharing->stake_ns)
    return;
  findings.push_back(
      {.activity = &kernel,
       .kind = "imbalance",
       .title = "Imbalance between ranks",
       .evidence = fmt::format("{} takes {}, {} more than the mean of {} ranks", slowest.with_host(),
                               format_time(imbalance->slowest_ns), format_percent(imbalance->excess()),
                               imbalance->ranks),
       .cure =
           "Even out the work among the ranks. If it is even, look at that rank's GPU: its clocks, and who "
           "else uses it.",
       // What the others wait, together.
       .stake_ns = behind_ns * static_cast<double>(imbalance->ranks) * kernel.exclusive_share().value_or(1)});
}

}  // namespace

void add_exposed_communication(const Profile& profile, std::vector<Finding>& findings) {
  constexpr double least_share = 0.2;
  const TimeUse& use = profile.time_use;
  const auto kernel = std::ranges::find_if(profile.activities, &Activity::communicates);
  const auto explains_it = [](const Finding& finding) {
    return finding.kind.starts_with("late_") || finding.idle_cause == Cause::mpi ||
           is_among(finding.kind,
                    std::array<std::string_view, 4>{"hang", "dead_rank", "shared_gpu", "imbalance"});
  };
  if (kernel == profile.activities.end() || !runs_at_own_pace(use) ||
      !matters(use.communication_ns, use, least_share) || std::ranges::any_of(findings, explains_it))
    return;
  findings.push_back(
      {.kind = "exposed_communication",
       .title = "Communication that no work hides",
       .evidence = concat("it takes ", share_of_run(use.communication_ns, use), ", led by ",
                          profile.short_name(kernel->name),
                          profile.gpu_ranks().size() == 1 ? "; that includes any wait for other ranks" : ""),
       .cure = std::string(cure_for_communication(framework_of(profile))),
       .stake_ns = use.communication_ns.value,
       .example = &*kernel});
}

std::vector<Finding> timing_findings(const Profile& profile) {
  std::vector<Finding> findings;
  add_dead_ranks(profile, findings);
  std::ranges::move(idle_findings(profile), std::back_inserter(findings));
  if (runs_at_own_pace(profile.time_use)) {
    add_pageable_copies(profile, findings);
    add_other_copies(profile, findings);
    add_shared_gpus(profile, findings);
  }
  for (const Activity& kernel : profile.activities) {
    if (profile.ranks_compare) add_imbalance(profile, kernel, findings);
  }
  return findings;
}

}  // namespace cuprofile::cli
