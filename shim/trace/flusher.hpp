#pragma once

#include <atomic>
#include <deque>

#include "shim/cupti/flush_lock.hpp"
#include "shim/cupti/tracer.hpp"
#include "shim/support/messages.hpp"
#include "shim/trace/record_queue.hpp"

namespace cuprofile {

/// Fetches records from CUPTI while the job runs. It has a thread of its own, apart from the writer's, so
/// that a stalled file system cannot make CUPTI's memory grow.
class Flusher {
 public:
  Flusher(Tracer& tracer, FlushLock& lock, RecordQueue& records, Messages& messages)
      : tracer_(tracer), lock_(lock), records_(records), messages_(messages) {}

  /// `launcher_waits` if one of the application's threads is waiting for it.
  void flush(bool launcher_waits);

  /// At exit: gives up what has not finished.
  void flush_by_force() { flush_once(true, true); }

  /// Whether another tool has called `cuptiFinalize`. For any thread.
  bool was_shut_out() const { return shut_out_; }

 private:
  struct Flush {
    Time began;
    std::uint64_t newest_buffer;
  };

  void flush_once(bool by_force, bool launcher_waits);
  void report_progress(const Flush& flush);
  bool is_held_up(Time now);

  Tracer& tracer_;
  FlushLock& lock_;
  RecordQueue& records_;
  Messages& messages_;
  std::atomic<bool> shut_out_{false};
  std::deque<Flush> incomplete_;  ///< Flushes whose buffers have not all come back.
  Time last_asked_for_drops_;
  std::uint64_t delivered_ = 0;
  Time last_delivery_ = Clock::now();
};

}  // namespace cuprofile
