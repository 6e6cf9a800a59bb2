#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "cli/features/host/frame.hpp"

namespace cuprofile::cli::host_stacks {

/// Kinds of work that frames give away, and that have a cure of their own.
enum class Chore : std::uint8_t {
  none,
  xla,
  dynamo,
  triton_tuning,
  triton,
  numba,
  nvrtc,
  cudnn_planning,
  starting_loaders,
  loading,
  awaiting_loaders,
  staging,
  checkpoint,
  logging,
  detecting_anomalies,
  replicating,
  emptying_cache,
  allocating,
  importing,
};

struct ChoreWords {
  std::string_view doing;  ///< Empty where the thread's state says it better.
  bool names_callee = false;
  std::string_view cure;
  std::string_view compiler{};  ///< By which a feature that sees its ranges knows the same cause.
};

ChoreWords words_of(Chore chore);

/// `frames` is a stack, the outermost first, and `callees` are those below the user's frame.
Chore chore_in(std::span<const Frame* const> frames, std::span<const Frame* const> callees);

}  // namespace cuprofile::cli::host_stacks
