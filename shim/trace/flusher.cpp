#include "shim/trace/flusher.hpp"

#include <utility>

#include "common/nvidia/error.hpp"
#include "common/support/text.hpp"
#include "shim/support/time_limits.hpp"

namespace cuprofile {
namespace {

/// One kernel that never ends holds back the records of all later ones. Beyond this, its row is given up.
constexpr std::size_t most_held_back = std::size_t{32} << 20;

}  // namespace

void Flusher::flush(bool launcher_waits) {
  if (tracer_.is_paused() && tracer_.bytes_held_back() == 0) return;
  flush_once(false, launcher_waits);
  if (!is_held_up(Clock::now())) return;
  messages_.say(
      "a kernel that is still running holds back the rows of all later ones, so its own row is given up");
  flush_once(true, launcher_waits);
}

void Flusher::flush_once(bool by_force, bool launcher_waits) {
  if (shut_out_) return;
  const std::optional<FlushLock::Permit> permit = lock_.lock_for_flush(launcher_waits);
  if (!permit) {
    if (const FairMutex::Lock no_fork = lock_.keep_out(Duration{})) tracer_.read_held_buffers();
    return;
  }
  if (!tracer_.is_subscribed()) {
    shut_out_ = true;
    messages_.say("the log is cut off: another profiler in this process has shut CUPTI down");
    return;
  }
  const Flush flush{Clock::now(), tracer_.mark()};
  try {
    tracer_.flush(by_force);
  } catch (const GpuError& error) {
    // The next flush delivers the same records.
    messages_.say(concat("rows may come late or be lost: ", error.what()));
  }
  report_progress(flush);
}

void Flusher::report_progress(const Flush& flush) {
  const Time from = std::exchange(last_asked_for_drops_, Clock::now());
  if (const std::uint64_t dropped = tracer_.take_dropped())
    records_.receive_drop({dropped, from, Clock::now()});

  // A call has its place in a buffer before it returns, and CUPTI keeps that buffer until the record is
  // whole.
  if (!incomplete_.empty() && incomplete_.back().newest_buffer == flush.newest_buffer) incomplete_.pop_back();
  incomplete_.push_back(flush);
  const std::uint64_t delivered = tracer_.delivered_up_to();
  for (; !incomplete_.empty() && incomplete_.front().newest_buffer <= delivered; incomplete_.pop_front())
    records_.receive_all_before(incomplete_.front().began);
}

bool Flusher::is_held_up(Time now) {
  const std::uint64_t delivered = tracer_.delivered_up_to();
  if (std::exchange(delivered_, delivered) != delivered || delivered == tracer_.mark()) last_delivery_ = now;
  return now - last_delivery_ >= time_limits().held_buffers && tracer_.bytes_held_back() >= most_held_back;
}

}  // namespace cuprofile
