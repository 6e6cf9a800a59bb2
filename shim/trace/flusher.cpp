#include "shim/trace/flusher.hpp"

#include <utility>

#include "common/nvidia/error.hpp"
#include "common/support/text.hpp"

namespace cuprofile {
namespace {

/// A counted launch may keep the turn for as long as its kernel runs.
constexpr Duration patience_for_turn = 100ms;

// One kernel that never ends holds back the records of all later ones. Beyond these, its row is given up.
constexpr std::size_t most_held_back = std::size_t{32} << 20;
constexpr Duration longest_hold_up = 2s;

constexpr Duration suspect_after = 5s;

}  // namespace

void Flusher::collect(bool escorted) {
  flush(false, escorted);
  if (!is_held_up(Clock::now())) return;
  messages_.say(
      "a kernel that is still running holds back the rows of all later ones, so its own row is given up");
  flush(true, escorted);
}

void Flusher::collect_by_force() { flush(true, true); }

void Flusher::watch(Time now) {
  if (flushing_since_.load() > now - suspect_after) return;
  messages_.say(concat("CUPTI has not returned from a flush for ", whole_seconds(suspect_after),
                       " s. If the job hangs, the flush has met a kernel being loaded: set "
                       "CUDA_MODULE_LOADING=EAGER, or name the CUPTI of CUDA 13 in CUPROFILE_CUPTI"));
}

void Flusher::flush(bool by_force, bool escorted) {
  const FairMutex::Lock turn = shut_out_ ? nullptr : flushes_.take(patience_for_turn);
  if (!turn) return;
  if (!tracer_.is_subscribed()) {
    shut_out_ = true;
    messages_.say("the log is cut off: another profiler in this process has shut CUPTI down");
    return;
  }
  if (gate_ != nullptr && !escorted && !gate_->flush_escort().may_flush_alone(Clock::now()))
    return tracer_.harvest();
  FlushFence::FlushPass pass;
  if (gate_ != nullptr && !gate_->is_tracing()) {
    pass = gate_->flush_fence().begin_flush();
    if (!pass) return;
  }
  if (gate_ != nullptr) gate_->flush_escort().flush_begins();
  flushing_since_ = Clock::now();
  try {
    tracer_.flush(by_force);
  } catch (const GpuError& error) {
    // The next flush delivers the same records.
    messages_.say(concat("rows may come late or be lost: ", error.what()));
  }
  flushing_since_ = Time::max();
}

bool Flusher::is_held_up(Time now) {
  const std::uint64_t delivered = tracer_.delivered_up_to();
  if (std::exchange(delivered_, delivered) != delivered || delivered == tracer_.mark()) last_delivery_ = now;
  return now - last_delivery_ >= longest_hold_up && tracer_.bytes_held_back() >= most_held_back;
}

}  // namespace cuprofile
