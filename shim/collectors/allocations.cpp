#include "shim/collectors/allocations.hpp"

#include "common/support/text.hpp"

namespace cuprofile {
namespace {

constexpr CUpti_ActivityKind memory_kinds[] = {CUPTI_ACTIVITY_KIND_MEMORY2};

const char* name_of(CUpti_ActivityMemoryKind kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE:
    case CUPTI_ACTIVITY_MEMORY_KIND_ARRAY:
      return "device";
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC:
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC:
      return "static";
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED:
      return "managed";
    case CUPTI_ACTIVITY_MEMORY_KIND_PINNED:
      return "pinned";
    default:
      return "other";
  }
}

}  // namespace

std::span<const CUpti_ActivityKind> Allocations::kinds() const { return memory_kinds; }

bool Allocations::is_complete(const CUpti_Activity& activity) const {
  return reinterpret_cast<const CUpti_ActivityMemory3&>(activity).timestamp != 0;
}

void Allocations::consume(const CUpti_Activity& activity) {
  const auto& memory = reinterpret_cast<const CUpti_ActivityMemory3&>(activity);
  if (!is_complete(activity)) return arrivals_.drop();
  const bool is_release = memory.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
  const bool is_from_pool = memory.memoryPoolConfig.memoryPoolType != CUPTI_ACTIVITY_MEMORY_POOL_TYPE_INVALID;
  const bool is_mapped = memory.contextId == CUPTI_INVALID_CONTEXT_ID;
  arrivals_.add({memory.timestamp, memory.deviceId, is_from_pool || is_mapped ? 0 : memory.contextId,
                 is_release ? "free" : "allocate", name_of(memory.memoryKind), memory.address, memory.bytes});
}

// CUPTI gives no records of the blocks that go with it.
void Allocations::context_ending(const Context& context) {
  arrivals_.add({unix_ns(), context.device.index, context.id, "end_context"});
}

void Allocations::poll(const Pass& /*pass*/, SideFile* file) {
  for (const Event& event : arrivals_.take(*file)) {
    file->append(concat(event.time_ns, ",", event.device, ",", event.context, ",", event.name, ",",
                        event.kind, ",", event.address, ",", event.bytes, "\n"));
  }
}

}  // namespace cuprofile
