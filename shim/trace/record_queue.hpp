#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "common/support/clock.hpp"
#include "shim/trace/context.hpp"
#include "shim/trace/kernels.hpp"

namespace cuprofile {

/// Records that CUPTI had no room for. It tells neither their kind nor their context, only that their calls
/// were made since it was last asked.
struct RecordDrop {
  std::uint64_t count = 0;
  Time from;
  Time until;
};

struct RecordBatch {
  std::vector<Record> records;  ///< Their methods are escaped, and last as long as the process.
  RecordDrop drop;
  Time complete_before;  ///< Calls that returned earlier get no record after these.
};

/// Carries records from the thread that flushes CUPTI to the writer. It is bounded: behind a stalled file
/// system, records are dropped and counted.
class RecordQueue : public RecordListener {
 public:
  RecordQueue(KernelTable& kernels, Contexts& contexts, std::function<void()> wake_writer)
      : kernels_(kernels), contexts_(contexts), wake_writer_(std::move(wake_writer)) {}

  void receive(std::span<Record> records) override;

  void receive_drop(const RecordDrop& drop);
  /// CUPTI holds no more records of the calls that returned before this.
  void receive_all_before(Time time);

  /// Replaces `batch` with all that has come. Its memory is used again.
  void take(RecordBatch& batch);

  /// How many records have come. While it grows, the GPU is getting on.
  const std::atomic<std::uint64_t>& received() const { return received_; }

 private:
  /// Those of CUPTI's own kernels are left out.
  std::span<Record> name_kernels(std::span<Record> records);

  KernelTable& kernels_;
  Contexts& contexts_;
  std::function<void()> wake_writer_;
  KernelCache cache_;
  std::atomic<std::uint64_t> received_{0};

  std::mutex mutex_;
  std::condition_variable emptied_;
  RecordBatch waiting_;
  bool writer_stalled_ = false;
};

}  // namespace cuprofile
