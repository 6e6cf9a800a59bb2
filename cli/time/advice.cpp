#include "cli/time/advice.hpp"

#include <algorithm>
#include <cctype>
#include <utility>
#include <vector>

#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

std::string word_for_sh(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("+,-./:=@_").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

}  // namespace

Framework framework_of(const Profile& profile) {
  constexpr std::pair<std::string_view, Framework> marks[] = {
      {"2at6native", Framework::pytorch},  {"at::native::", Framework::pytorch},
      {"triton_poi_", Framework::pytorch}, {"cupy_", Framework::cupy},
      {"loop_add_fusion", Framework::jax}, {"_reduce_fusion", Framework::jax},
      {"wrapped_", Framework::jax},        {"gemm_fusion", Framework::jax}};
  for (const auto& mark : marks) {
    if (std::ranges::any_of(profile.activities,
                            [&](const Activity& activity) { return contains(activity.method, mark.first); }))
      return mark.second;
  }
  return Framework::none;
}

std::string rerun_with(const Job& job, std::string_view options) {
  std::vector<std::string> words = job.command();
  std::ranges::transform(words, words.begin(), word_for_sh);
  return concat(job.ranks.size() > 1 ? ", under the job's launcher" : "", ": cuprofile run ", options,
                options.empty() ? "" : " ", words.empty() ? "PROGRAM" : join(words, " "));
}

std::string_view cure_for_launches(Framework framework) {
  switch (framework) {
    case Framework::pytorch:
      return "Launch less often: torch.compile(mode='reduce-overhead') fuses small kernels and replays them "
             "as a CUDA graph. Or take a larger batch.";
    case Framework::jax:
      return "Launch less often: put the whole step under one jax.jit, and its loops into jax.lax.scan.";
    case Framework::cupy:
      return "Launch less often: work on whole arrays and not in a Python loop, fuse operations with "
             "cupy.fuse, or capture the step in a CUDA graph.";
    case Framework::none:
      break;
  }
  return "Launch less often: capture the step in a CUDA graph, fuse small kernels, or give each more work.";
}

std::string_view cure_for_waits(Framework framework) {
  switch (framework) {
    case Framework::pytorch:
      return "Keep the values on the GPU and read them together, once a step or less often. .item(), .cpu(), "
             "print, 'if' on a tensor, indexing by a mask and synchronize() all wait.";
    case Framework::jax:
      return "Keep the values on the GPU and read them together, once a step or less often. float(), print, "
             "numpy.asarray and block_until_ready() all wait.";
    case Framework::cupy:
      return "Keep the values on the GPU and read them together, once a step or less often. .get(), float(), "
             "print, 'if' on an array and indexing by a mask all wait.";
    case Framework::none:
      break;
  }
  return "Wait for the GPU less often: keep results there, or fetch them by cudaMemcpyAsync into pinned "
         "memory.";
}

std::string_view cure_for_uploads(Framework framework) {
  if (framework == Framework::pytorch) {
    return "Make constants once, outside the loop, and send what changes from pinned memory with "
           "non_blocking=True. torch.tensor(..., device=), .to() and indexing by a list all wait.";
  }
  return "Send constants once, outside the loop, and what changes asynchronously from pinned memory.";
}

std::string_view cure_for_device_copies(Framework framework) {
  if (framework == Framework::jax) return "Let jax.jit update large arguments in place, with donate_argnums.";
  if (framework == Framework::none) return "Work in place, or swap the pointers in place of the data.";
  return "Work in place or on views, and do not copy or clone large arrays in each step.";
}

std::string_view cure_for_communication(Framework framework) {
  if (framework == Framework::pytorch) {
    return "Exchange less: accumulate gradients under no_sync(), send them in 16 bits, or take a larger "
           "batch. NCCL_DEBUG=INFO tells whether a slow link is used.";
  }
  return "Exchange less or less often, or on a stream of its own beside the kernels. NCCL_DEBUG=INFO tells "
         "whether a slow link is used.";
}

std::string_view cure_for_pageable_copies(Framework framework) {
  if (framework == Framework::pytorch)
    return "Keep the data on the GPU, or pin it with pin_memory=True and copy it with non_blocking=True.";
  if (framework == Framework::cupy)
    return "Keep the data on the GPU, or in pinned arrays from cupyx.empty_pinned, which copy faster.";
  return "Keep the data on the GPU, or pin it with cudaMallocHost or cudaHostRegister: such copies are "
         "faster, and can run beside kernels.";
}

}  // namespace cuprofile::cli
