#include "shim/trace/record_queue.hpp"

#include <algorithm>

namespace cuprofile {
namespace {

constexpr std::size_t capacity = std::size_t{1} << 18;
constexpr std::size_t large_batch = std::size_t{1} << 15;

/// A writer that is only behind, as after a long kernel that held back many records, is worth this wait.
constexpr Duration writer_timeout = 500ms;

}  // namespace

std::span<Record> RecordQueue::name_kernels(std::span<Record> records) {
  std::size_t kept = 0;
  for (Record& record : records) {
    if (record.is_kernel()) {
      const Kernel& kernel = cache_.find(record.method, kernels_);
      // The range profiler launches these, under the correlation id of the application's call.
      if (kernel.name == "WaitNs" && !record.in_graph && !kernel.launched) continue;
      record.method = kernel.method;
      record.launches_kernels = kernel.launches_kernels.load(std::memory_order_relaxed);
    }
    records[kept++] = record;
  }
  return records.first(kept);
}

void RecordQueue::receive(std::span<Record> records) {
  records = name_kernels(records);
  received_ += records.size();

  std::unique_lock lock(mutex_);
  const auto has_room = [&] { return waiting_.records.size() + records.size() <= capacity; };
  if (waiting_.records.size() >= large_batch) wake_writer_();
  if (!has_room() && !writer_stalled_) writer_stalled_ = !emptied_.wait_for(lock, writer_timeout, has_room);
  if (has_room()) {
    // All at once: growing by doubling would need up to three times as much for a moment.
    if (waiting_.records.size() >= large_batch) waiting_.records.reserve(capacity);
    waiting_.records.insert(waiting_.records.end(), records.begin(), records.end());
    return;
  }
  for (const Record& record : records)
    contexts_.of(record).records_not_queued.add(record.is_kernel() && !record.in_graph);
}

void RecordQueue::receive_drop(const RecordDrop& drop) {
  const std::lock_guard lock(mutex_);
  if (waiting_.drop.count == 0) waiting_.drop.from = drop.from;
  waiting_.drop.count += drop.count;
  waiting_.drop.until = drop.until;
}

void RecordQueue::receive_all_before(Time time) {
  const std::lock_guard lock(mutex_);
  waiting_.complete_before = time;
}

void RecordQueue::take(RecordBatch& batch) {
  batch.records.clear();
  batch.drop = {};
  const std::lock_guard lock(mutex_);
  batch.complete_before = waiting_.complete_before;
  std::swap(batch, waiting_);
  writer_stalled_ = false;
  emptied_.notify_all();
}

}  // namespace cuprofile
