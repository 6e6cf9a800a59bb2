#pragma once

#include <sys/types.h>

#include <algorithm>

#include "shim/cupti/events.hpp"
#include "shim/host/stack_tree.hpp"

namespace cuprofile::host {

/// A bit for each GPU, by its index.
using GpuSet = std::uint64_t;
inline constexpr GpuSet all_gpus = ~GpuSet{0};
inline constexpr unsigned most_gpus = 63;

constexpr GpuSet gpu_bit(unsigned index) { return GpuSet{1} << std::min(index, most_gpus - 1); }

struct Sample {
  std::uint64_t time_ns = 0;
  std::uint64_t weight_ns = 0;  ///< How much of the thread's time it stands for.
  pid_t thread = 0;
  StackId stack = 0;
  HostState state = HostState::running;
  GpuSet gpus = 0;            ///< Those that, if they are idle, wait for this thread.
  bool follows_work = false;  ///< Some thread has given a GPU work since the last samples.

  /// Since when launches get rows without a break. 0 between the windows of `tracesample`.
  std::uint64_t traced_since_ns = 0;
  bool is_in_sampled_window = false;

  const char* allocating = nullptr;  ///< A function of the driver that `stack` still lacks.
};

/// A call whose stack was taken.
struct SeenCall {
  CallKind kind = CallKind::other;
  std::uint32_t correlation = 0;
  std::uint32_t calls = 1;  ///< How many it stands for.
  unsigned gpu = 0;         ///< The last that its thread gave work; `most_gpus` if there was none.
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  StackId stack = 0;
  bool is_in_sampled_window = false;
};

}  // namespace cuprofile::host
