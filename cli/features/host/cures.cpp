#include "cli/features/host/cures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/time/advice.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli::host_stacks {
namespace {

double copies_a_step(const Frame* line, const HostProfile& host) {
  double calls = 0;
  for (const auto& [work, stacks] : host.launches) {
    for (const LaunchStack& launch : stacks)
      calls += work.starts_with("memcpy") && launch.place.frame == line ? launch.calls.calls : 0;
  }
  return host.steps > 0 ? calls / host.steps : 0;
}

bool synchronizes(const Frame* line, const HostProfile& host) {
  return std::ranges::any_of(host.waits, [&](const WaitSite& site) {
    return site.kind == SiteKind::synchronize && site.place.frame == line;
  });
}

bool makes_copies(const Frame* line, const HostProfile& host, std::string_view kind = "memcpy") {
  return std::ranges::any_of(host.launches, [&](const auto& work) {
    return work.first.starts_with(kind) && std::ranges::any_of(work.second, [&](const LaunchStack& launch) {
             return launch.place.frame == line;
           });
  });
}

}  // namespace

bool makes_many_copies(const HostCause& cause, const HostProfile& host) {
  constexpr double many = 20;
  return cause.state == HostState::cuda && cause.chore == Chore::none &&
         copies_a_step(cause.line, host) >= many;
}

std::string_view cure_for_drains(const Frame* line, const HostProfile& host, Framework framework) {
  const bool only_uploads = makes_copies(line, host, "memcpyHtoD") && !makes_copies(line, host, "memcpyDtoH");
  return only_uploads ? cure_for_uploads(framework) : cure_for_waits(framework);
}

std::string cure_for(const HostCause& cause, const HostProfile& host, const Profile& profile) {
  const Framework framework = framework_of(profile);
  if (cause.state == HostState::gc)
    return "Call gc.freeze() before the loop; or gc.disable(), and collect every few hundred steps.";
  if (cause.state == HostState::gil)
    return "Another Python thread holds it: move its work into a process of its own.";
  if (cause.chore == Chore::allocating && framework == Framework::pytorch) {
    return "PyTorch's cache of memory keeps missing: keep the sizes of tensors fixed, reuse pinned ones, "
           "or set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.";
  }
  if (cause.chore != Chore::none) return std::string(words_of(cause.chore).cure);
  if (cause.is_convolution) {
    return concat("A convolution takes that long when cuDNN chooses algorithms. ",
                  words_of(Chore::cudnn_planning).cure);
  }
  if (cause.state == HostState::mpi) return std::string(cure_for_exchanges);
  if (cause.state == HostState::blocked)
    return "Let another thread wait for it ahead of time, or queue work on the GPU first.";
  if (cause.state != HostState::cuda) return std::string(cure_for_host_work);
  if (contains(cause.callee, "Module") || contains(cause.callee, "Library"))
    return std::string(cure_for_loading_code);
  // A synchronize returns within microseconds of the GPU's last work, and these gaps are far longer.
  if (contains(cause.callee, "ynchronize")) {
    return "None of its own work runs meanwhile, so the thread waits for another GPU, another process or a "
           "core. Check that each rank has a GPU and cores of its own.";
  }
  if (makes_many_copies(cause, host)) {
    return fmt::format(
        "That line makes about {:.0f} copies a step, and each waits for the GPU: move and send the "
        "data in one piece.",
        copies_a_step(cause.line, host));
  }
  if (synchronizes(cause.line, host)) return std::string(cure_for_drains(cause.line, host, framework));
  if (contains(cause.callee, "Memcpy") || makes_copies(cause.line, host))
    return std::string(cure_for_pageable_copies(framework));
  if (cause.callee.starts_with("cu")) return "Take that call out of the loop.";
  return concat("Take that call out of the loop. This tells which it is",
                rerun_with(*profile.job, "-s --api-trace"));
}

}  // namespace cuprofile::cli::host_stacks
