#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "common/format/tally.hpp"
#include "common/support/clock.hpp"
#include "shim/trace/context.hpp"
#include "shim/trace/kernels.hpp"
#include "shim/trace/measurement.hpp"
#include "shim/trace/nvtx_ranges.hpp"

namespace cuprofile {

/// The counters of one launch. Those of a long kernel arrive after its call has returned.
struct Counts {
  enum class State : std::uint8_t {
    pending,
    ready,
    failed,
    disturbed,  ///< A copy could not wait for it, and would be in its hardware counters.
  };

  std::atomic<State> state{State::pending};
  // These two are set before `state` changes.
  Measurement measurement;
  Duration cost{};
};

/// The host's half of a row: a driver call that gave the GPU work. Or one that started or stopped profiling.
struct Call {
  CallKind kind = CallKind::other;
  bool muted = false;       ///< Its records give no rows.
  bool is_sampled = false;  ///< Made in one of the windows of `tracesample`, but not in the first.
  Uncounted uncounted = Uncounted::error;
  std::uint32_t correlation = 0;
  /// What counting has charged for this call: the wait for the GPU to drain, and any other.
  std::uint32_t drain_us = 0;
  std::uint32_t held_us = 0;
  Time start;
  Time end;
  Context* context = nullptr;  ///< The calling thread's, if it had a known one.
  const Kernel* kernel = nullptr;
  std::shared_ptr<Counts> counts;
  std::shared_ptr<const OpenRanges> ranges;
};

}  // namespace cuprofile
