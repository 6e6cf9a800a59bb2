// Activity buffers: a slot for each record at its call, filled in and delivered at a flush.
#include <pthread.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <set>
#include <thread>

#include "tests/fake/cupti/cupti.hpp"
#include "tests/fake/cupti/records.hpp"
#include "tests/fake/faults.hpp"

namespace fake {
namespace {

struct Buffer {
  std::uint8_t* bytes = nullptr;
  std::size_t size = 0;
  std::size_t used = 0;
  std::size_t unfilled = 0;
  bool retired = false;  ///< It takes no more records.
};

struct Slot {
  PendingRecord record;
  Buffer* buffer;
  std::size_t offset;
};

enum class Flush : std::uint8_t { full_buffers, complete_buffers, forced };

struct Activity {
  std::array<std::atomic<bool>, CUPTI_ACTIVITY_KIND_COUNT> enabled{};
  std::atomic<CUpti_BuffersCallbackRequestFunc> request{nullptr};
  std::atomic<CUpti_BuffersCallbackCompleteFunc> complete{nullptr};
  std::atomic<bool> buffers_are_zeroed{false};
  std::atomic<bool> clock_is_the_jobs{setting("FAKE_BOOT_CLOCK", 0) != 0};
  std::atomic<bool> worker_sleeps{false};
  std::atomic<bool> system_thread_ids{false};
  std::atomic<int> flushes{0};
  std::atomic<int> instrumented_launches{0};
  std::atomic<int> unannounced_loads{0};
  std::atomic<std::size_t> dropped{0};
  const std::size_t device_records = setting("FAKE_DEVICE_RECORDS", 1L << 40);
  const std::size_t records_per_flush = setting("FAKE_RECORDS_PER_FLUSH", 1L << 40);

  std::mutex kinds_mutex;
  std::map<std::uint32_t, CUpti_ActivityKind> kernel_kinds;  ///< Of the contexts with a setting of their own.

  std::mutex mutex;
  std::list<Buffer> buffers;
  std::map<pid_t, Buffer*> current;  ///< By thread.
  std::vector<Slot> slots;           ///< Unfilled, in the order of their calls.
};

Activity& activity() {
  static auto* const instance = new Activity;
  return *instance;
}

thread_local bool in_buffer_callback = false;

void switch_kind(CUpti_ActivityKind kind, bool on) {
  const bool changes = activity().enabled.at(kind).exchange(on) != on;
  if (changes && kind == CUPTI_ACTIVITY_KIND_MEMSET && is_any_thread_in_memset())
    die("memsets' records were switched during a memset, which crashes CUPTI's thread later");
}

void fill_slots(bool forced) {
  std::set<std::uint32_t> held_back;  // Contexts with an unfinished kernel.
  std::erase_if(activity().slots, [&](const Slot& slot) {
    const PendingRecord& record = slot.record;
    if (record.kind == CUPTI_ACTIVITY_KIND_KERNEL && activity().unannounced_loads > 0)
      die("deadlock: a flush of serial records while a kernel is loaded");
    if (record.is_kernel() && !record.is_finished()) held_back.insert(record.work->context_id);
    const bool ready =
        record.is_kernel() ? !held_back.contains(record.work->context_id) : record.is_finished();
    if (!ready && !forced) return false;
    write_record(record, slot.buffer->bytes + slot.offset);
    --slot.buffer->unfilled;
    return true;
  });
}

void flush(Flush kind) {
  Activity& state = activity();
  if (in_buffer_callback || is_in_resource_callback()) die("a flush from a buffer or resource callback");
  ++state.flushes;
  if (state.instrumented_launches > 0) die("deadlock: a flush during a launch with SASS metrics on");
  advance();
  std::vector<Buffer> delivered;
  {
    const std::lock_guard lock(state.mutex);
    fill_slots(kind == Flush::forced);
    if (kind != Flush::full_buffers) {
      for (const auto& [thread, buffer] : state.current) buffer->retired = true;
      state.current.clear();
    }
    state.buffers.remove_if([&delivered](const Buffer& buffer) {
      if (buffer.retired && buffer.unfilled == 0) delivered.push_back(buffer);
      return buffer.retired && buffer.unfilled == 0;
    });
  }
  in_buffer_callback = true;
  // Newest first, as no order is promised.
  for (auto buffer = delivered.rbegin(); buffer != delivered.rend(); ++buffer) {
    if (auto* complete = state.complete.load())
      complete(nullptr, 0, buffer->bytes, buffer->size, buffer->used);
  }
  in_buffer_callback = false;
  --state.flushes;
}

/// With the mutex held, as a client must expect. Null if the client has no buffer to give.
Buffer* buffer_with_room(std::size_t size) {
  Activity& state = activity();
  thread_local const pid_t thread = gettid();
  if (const auto current = state.current.find(thread); current != state.current.end()) {
    if (current->second->used + size <= current->second->size) return current->second;
    current->second->retired = true;
    state.current.erase(current);
    if (!state.worker_sleeps) std::thread(flush, Flush::full_buffers).detach();
  }
  Buffer fresh;
  std::size_t most_records = 0;
  in_buffer_callback = true;
  if (auto* request = state.request.load()) request(&fresh.bytes, &fresh.size, &most_records);
  in_buffer_callback = false;
  if (fresh.bytes == nullptr && is_before_13()) die("no buffer was given, which crashes CUPTI before 12.9");
  if (fresh.bytes == nullptr || fresh.size < size) return nullptr;
  if (!state.buffers_are_zeroed) std::memset(fresh.bytes, 0, fresh.size);
  return state.current[thread] = &state.buffers.emplace_back(fresh);
}

void reserve_slot(PendingRecord record) {
  Activity& state = activity();
  if (record.is_kernel() ? record.kind == CUPTI_ACTIVITY_KIND_INVALID : !state.enabled[record.kind]) return;
  const std::size_t size = record_size(record.kind);
  std::unique_lock lock(state.mutex);
  while (state.slots.size() >= state.records_per_flush) {
    lock.unlock();
    usleep(1000);
    lock.lock();
  }
  Buffer* buffer = injected_error("record", 1) == 0 ? buffer_with_room(size) : nullptr;
  if (buffer == nullptr) {
    ++state.dropped;
    return;
  }
  if (state.slots.size() >= state.device_records) record.has_times = false;
  state.slots.push_back({std::move(record), buffer, buffer->used});
  buffer->used += size;
  ++buffer->unfilled;
}

CUpti_ActivityKind kind_of(const Work& work) {
  const Task& task = work.task;
  if (task.kind == Task::Kind::kernel) return recorded_kernel_kind(work.context_id);
  if (task.kind == Task::Kind::memset) return CUPTI_ACTIVITY_KIND_MEMSET;
  return task.kind == Task::Kind::copy ? CUPTI_ACTIVITY_KIND_MEMCPY : CUPTI_ACTIVITY_KIND_MEMCPY2;
}

}  // namespace

CUpti_ActivityKind recorded_kernel_kind(std::uint32_t context_id) {
  const std::lock_guard lock(activity().kinds_mutex);
  if (const auto own = activity().kernel_kinds.find(context_id); own != activity().kernel_kinds.end())
    return own->second;
  for (const CUpti_ActivityKind kind : {CUPTI_ACTIVITY_KIND_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL}) {
    if (activity().enabled[kind]) return kind;
  }
  return CUPTI_ACTIVITY_KIND_INVALID;
}

void record_work(const std::shared_ptr<Work>& work) {
  const CUpti_ActivityKind kind = kind_of(*work);
  reserve_slot({kind, work, kind != CUPTI_ACTIVITY_KIND_KERNEL || work->task.graph_node == 0});
  if (work->task.kind != Task::Kind::kernel || !work->task.launch.function->name.starts_with("paging"))
    return;
  for (const auto paging : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
                            CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD})
    reserve_slot({.kind = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER, .work = work, .paging = paging});
}

void record_memory(const CUpti_ActivityMemory3& operation) {
  reserve_slot({.kind = CUPTI_ACTIVITY_KIND_MEMORY2, .memory = operation});
}

void record_call(const Call& call) {
  const CUpti_ActivityKind kind =
      call.domain == CUPTI_CB_DOMAIN_DRIVER_API ? CUPTI_ACTIVITY_KIND_DRIVER : CUPTI_ACTIVITY_KIND_RUNTIME;
  if (!activity().enabled[kind]) return;
  const auto thread = static_cast<std::uint32_t>(activity().system_thread_ids ? gettid() : pthread_self());
  reserve_slot({.kind = kind, .call = call, .call_end_ns = now_ns(), .thread = thread});
}

std::uint64_t on_cuptis_clock(std::uint64_t unix_ns) {
  constexpr std::uint64_t booted_ns = 1'700'000'000'000'000'000;
  return unix_ns != 0 && activity().clock_is_the_jobs ? unix_ns - booted_ns : unix_ns;
}

void forget_activity_settings() {
  for (auto& enabled : activity().enabled) enabled = false;
  const std::lock_guard lock(activity().kinds_mutex);
  activity().kernel_kinds.clear();
  activity().request = nullptr;
  activity().complete = nullptr;
}

void load_unannounced() {
  ++activity().unannounced_loads;
  usleep(30'000);
  --activity().unannounced_loads;
}

InstrumentedLaunch::InstrumentedLaunch() {
  ++activity().instrumented_launches;
  if (activity().flushes > 0) die("deadlock: a launch or a load with SASS metrics on during a flush");
}

InstrumentedLaunch::~InstrumentedLaunch() { --activity().instrumented_launches; }

}  // namespace fake

using namespace fake;

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  FAKE_ENTER();
  activity().request = request;
  activity().complete = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, std::size_t* /*size*/, void* value) {
  FAKE_ENTER();
  if (attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER) {
    activity().buffers_are_zeroed = *static_cast<std::uint8_t*>(value) != 0;
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig* /*config*/,
                                                       std::uint32_t /*count*/) {
  FAKE_ENTER();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
  FAKE_ENTER();
  activity().system_thread_ids = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(std::uint64_t* timestamp) {
  FAKE_ENTER();
  *timestamp = on_cuptis_clock(now_ns());
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc /*clock*/) {
  FAKE_ENTER();
  activity().clock_is_the_jobs = true;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushPeriod(std::uint32_t milliseconds) {
  FAKE_ENTER();
  activity().worker_sleeps = milliseconds != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  FAKE_ENTER();
  const bool concurrent = kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  const CUpti_ActivityKind present = recorded_kernel_kind(0);
  if (concurrent && (is_sass_on(nullptr) || present == CUPTI_ACTIVITY_KIND_KERNEL)) {
    return CUPTI_ERROR_NOT_COMPATIBLE;
  }
  if (kind == CUPTI_ACTIVITY_KIND_KERNEL && present == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    return CUPTI_ERROR_NOT_COMPATIBLE;
  }
  attach();
  switch_kind(kind, true);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  FAKE_ENTER();
  std::array<char, 16> thread{};
  pthread_getname_np(pthread_self(), thread.data(), thread.size());
  // It is rare, so that one call at the end is a fair risk, and one for each window is not.
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && is_before_13() &&
      std::string_view(thread.data()) == "cuprofile-trace")
    die("deadlock: kernel records were switched off, before CUPTI 13.0 Update 1");
  switch_kind(kind, false);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableContext(CUcontext context, CUpti_ActivityKind kind) {
  FAKE_ENTER();
  const CUpti_ActivityKind present = recorded_kernel_kind(context->id);
  if ((present != CUPTI_ACTIVITY_KIND_INVALID && present != kind) ||
      (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && is_sass_on(context)))
    return CUPTI_ERROR_NOT_COMPATIBLE;
  const std::lock_guard lock(activity().kinds_mutex);
  activity().kernel_kinds[context->id] = kind;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisableContext(CUcontext context, CUpti_ActivityKind kind) {
  FAKE_ENTER();
  if (recorded_kernel_kind(context->id) != kind) return CUPTI_SUCCESS;
  const std::lock_guard lock(activity().kinds_mutex);
  activity().kernel_kinds[context->id] = CUPTI_ACTIVITY_KIND_INVALID;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t flags) {
  FAKE_ENTER();
  if (activity().complete == nullptr) return CUPTI_ERROR_INVALID_OPERATION;
  flush((flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) != 0 ? Flush::forced : Flush::complete_buffers);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t size, CUpti_Activity** record) {
  FAKE_ENTER();
  std::uint8_t* next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + record_size((*record)->kind);
  if (next >= buffer + size) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  if (record_size(reinterpret_cast<CUpti_Activity*>(next)->kind) == 0) return CUPTI_ERROR_INVALID_KIND;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/,
                                              std::size_t* dropped) {
  FAKE_ENTER();
  *dropped = activity().dropped.exchange(0);
  return CUPTI_SUCCESS;
}
