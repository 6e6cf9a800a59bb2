#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "shim/trace/context.hpp"
#include "shim/trace/kernels.hpp"

namespace cuprofile {

/// Carries records from the thread that flushes CUPTI to the writer. It is bounded: behind a stalled file
/// system, records are dropped and counted.
class RecordQueue : public RecordListener {
 public:
  struct Batch {
    std::vector<Record> records;  ///< Their methods are escaped, and last as long as the process.
    std::vector<ApiRecord> api_records;
    std::uint64_t dropped_by_cupti = 0;
    std::uint64_t dropped_api_records = 0;
  };

  RecordQueue(KernelTable& kernels, Contexts& contexts, std::function<void()> wake_writer)
      : kernels_(kernels), contexts_(contexts), wake_writer_(std::move(wake_writer)) {}

  void receive(std::span<Record> records, std::span<const ApiRecord> api_records) override;
  void receive_dropped(std::uint64_t count) override;

  /// The calling thread is the shim's own, so its CUDA calls are not the application's.
  void ignore_calls_of_this_thread();

  /// Replaces `batch` with all that has come. Its memory is used again.
  void take(Batch& batch);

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
  std::atomic<std::uint32_t> own_thread_{0};

  std::mutex mutex_;
  std::condition_variable emptied_;
  Batch waiting_;
  bool writer_stalled_ = false;
};

}  // namespace cuprofile
