#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "common/support/clock.hpp"
#include "shim/counting/evaluate.hpp"
#include "shim/trace/context.hpp"
#include "shim/trace/kernels.hpp"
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
  Measurement measurement;  ///< Set before `state` is ready.
};

/// The host's half of a row: a driver call that gave the GPU work. Or one that started or stopped profiling.
struct Call {
  CallKind kind = CallKind::other;
  bool muted = false;  ///< Its records give no rows.
  Uncounted uncounted = Uncounted::error;
  std::uint32_t correlation = 0;
  Time start;
  Time end;
  Context* context = nullptr;  ///< The calling thread's, if it had a known one.
  const Kernel* kernel = nullptr;
  std::shared_ptr<Counts> counts;
  std::shared_ptr<const OpenRanges> ranges;
};

constexpr bool is_transfer(CallKind kind) {
  return kind == CallKind::transfer || kind == CallKind::host_copy || kind == CallKind::readback;
}

constexpr bool may_end_context(CallKind kind) {
  return kind == CallKind::end_context || kind == CallKind::release;
}

constexpr bool gives_work(CallKind kind) {
  return kind == CallKind::kernel || kind == CallKind::graph || is_transfer(kind);
}

/// Changes what contexts are owed, with one atomic operation for a run of like calls.
class OwedChanges {
 public:
  void add(const Call& call, std::int64_t change) {
    if (call.context == nullptr || call.muted || !gives_work(call.kind)) return;
    std::atomic<std::int64_t>* owed = &call.context->owed.of(call.kind == CallKind::kernel);
    if (owed != owed_) apply();
    owed_ = owed;
    sum_ += change;
  }

  void apply() {
    if (sum_ != 0) owed_->fetch_add(std::exchange(sum_, 0), std::memory_order_relaxed);
  }

 private:
  std::atomic<std::int64_t>* owed_ = nullptr;
  std::int64_t sum_ = 0;
};

}  // namespace cuprofile
