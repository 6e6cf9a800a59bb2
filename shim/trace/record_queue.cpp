#include "shim/trace/record_queue.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "common/support/clock.hpp"

namespace cuprofile {
namespace {

constexpr std::size_t capacity = std::size_t{1} << 18;
constexpr std::size_t large_batch = std::size_t{1} << 15;

/// A writer that is only behind, as after a long kernel that held back many records, is worth this wait.
constexpr Duration patience_with_writer = 500ms;

}  // namespace

std::span<Record> RecordQueue::name_kernels(std::span<Record> records) {
  std::size_t kept = 0;
  for (Record& record : records) {
    if (record.is_kernel()) {
      const Kernel& kernel = cache_.find(record.method, kernels_);
      // The range profiler launches these, under the correlation id of the application's call.
      if (kernel.name == "WaitNs" && !record.in_graph && !kernel.launched) continue;
      record.method = kernel.method;
    }
    records[kept++] = record;
  }
  return records.first(kept);
}

void RecordQueue::receive(std::span<Record> records, std::span<const ApiRecord> api_records) {
  records = name_kernels(records);
  received_ += records.size();

  std::unique_lock lock(mutex_);
  const auto size = [this] { return waiting_.records.size() + waiting_.api_records.size(); };
  const auto has_room = [&] { return size() + records.size() + api_records.size() <= capacity; };
  if (size() >= large_batch) wake_writer_();
  if (!has_room() && !writer_stalled_)
    writer_stalled_ = !emptied_.wait_for(lock, patience_with_writer, has_room);
  if (has_room()) {
    waiting_.records.insert(waiting_.records.end(), records.begin(), records.end());
    std::copy_if(api_records.begin(), api_records.end(), std::back_inserter(waiting_.api_records),
                 [this](const ApiRecord& call) { return call.thread != own_thread_; });
    return;
  }
  waiting_.dropped_api_records += api_records.size();
  for (const Record& record : records) {
    Context& context = contexts_.of(record);
    ++context.lost_to_full_queue;
    --context.owed.of(record.is_kernel() && !record.in_graph);
  }
}

void RecordQueue::receive_dropped(std::uint64_t count) {
  const std::lock_guard lock(mutex_);
  waiting_.dropped_by_cupti += count;
}

void RecordQueue::ignore_calls_of_this_thread() {
  own_thread_ = static_cast<std::uint32_t>(syscall(SYS_gettid));
}

void RecordQueue::take(Batch& batch) {
  batch.records.clear();
  batch.api_records.clear();
  batch.dropped_by_cupti = batch.dropped_api_records = 0;
  const std::lock_guard lock(mutex_);
  std::swap(batch, waiting_);
  writer_stalled_ = false;
  emptied_.notify_all();
}

}  // namespace cuprofile
