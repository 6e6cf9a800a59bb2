#include "shim/capture/collector.hpp"

#include <utility>

#include "shim/cupti/error.hpp"
#include "shim/support/text.hpp"

namespace cuprofile {
namespace {

/// A counted launch may keep the turn for as long as its kernel runs.
constexpr Duration patience_for_turn = 100ms;

// One kernel that never ends holds back the records of all later ones. Beyond these, its row is given up.
constexpr std::size_t most_held_back = std::size_t{32} << 20;
constexpr Duration longest_hold_up = 2s;

}  // namespace

void Collector::collect() {
  flush(false);
  if (!is_held_up(Clock::now())) return;
  messages_.say(
      "a kernel that is still running holds back the rows of all later ones, so its own row is given up");
  flush(true);
}

void Collector::collect_by_force() { flush(true); }

void Collector::flush(bool by_force) {
  const Turnstile::Turn turn = shut_out_ ? nullptr : flushes_.take(patience_for_turn);
  if (!turn) return;
  if (!tracer_.is_subscribed()) {
    shut_out_ = true;
    messages_.say("the log is cut off: another profiler in this process has shut CUPTI down");
    return;
  }
  FlushFence::FlushPass pass;
  if (gate_ != nullptr && !gate_->is_tracing()) {
    pass = gate_->flush_fence().begin_flush();
    if (!pass) return;
  }
  try {
    tracer_.flush(by_force);
  } catch (const GpuError& error) {
    // The next flush delivers the same records.
    messages_.say(concat("rows may come late or be lost: ", error.what()));
  }
}

bool Collector::is_held_up(Time now) {
  const std::uint64_t delivered = tracer_.delivered_up_to();
  if (std::exchange(delivered_, delivered) != delivered || delivered == tracer_.mark()) last_delivery_ = now;
  return now - last_delivery_ >= longest_hold_up && tracer_.bytes_held_back() >= most_held_back;
}

}  // namespace cuprofile
