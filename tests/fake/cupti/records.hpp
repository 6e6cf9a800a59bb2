#pragma once

#include <cupti.h>

#include "tests/fake/driver/call.hpp"

namespace fake {

/// What is known of a record from the call on. It is written into its buffer only at a flush.
struct PendingRecord {
  CUpti_ActivityKind kind = CUPTI_ACTIVITY_KIND_INVALID;
  std::shared_ptr<Work> work;  ///< Null for an API call.
  bool has_times = true;
  Call call;
  std::uint64_t call_end_ns = 0;
  std::uint32_t thread = 0;
  CUpti_ActivityMemory3 memory{};
  /// For a fault or a migration during `work`.
  CUpti_ActivityUnifiedMemoryCounterKind paging = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_UNKNOWN;

  bool is_finished() const { return !work || work->finished; }
  bool is_kernel() const {
    return work && work->task.kind == Task::Kind::kernel &&
           kind != CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER;
  }
};

/// 0 for a kind that the fake never writes.
std::size_t record_size(CUpti_ActivityKind kind);

/// Unfinished work gets times of 0.
void write_record(const PendingRecord& record, std::uint8_t* slot);

}  // namespace fake
