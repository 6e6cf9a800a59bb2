#include "shim/host/call_watcher.hpp"

#include <cupti_driver_cbid.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "shim/host/call_budget.hpp"
#include "shim/support/per_thread.hpp"

extern "C" void*
    __libc_stack_end;  // NOLINT(bugprone-reserved-identifier): the top of the first thread's stack

namespace cuprofile::host {
namespace {

// Shares of one thread's time. A wait's stack is taken while the GPU is still at work, and so costs less.
constexpr double share_for_launches = 0.003;
constexpr double share_for_waits = 0.007;

/// Some functions of cuBLAS have frames of more than 64 KiB.
constexpr std::size_t most_captured_bytes = std::size_t{256} << 10;
constexpr std::size_t most_waiting_captures = 1024;
constexpr std::size_t most_waiting_stack_bytes = std::size_t{8} << 20;
constexpr std::size_t most_new_threads = 1024;

/// It costs a fifth of the exact time, and changes every few milliseconds.
Duration coarse_time() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

bool may_wait(CallKind kind) {
  return kind == CallKind::synchronize || kind == CallKind::readback || kind == CallKind::host_copy;
}

}  // namespace

struct CallWatcher::Own {
  Own() = default;
  Own(const Own&) = delete;
  Own& operator=(const Own&) = delete;
  ~Own() {
    if (shared) shared->has_ended = true;
  }

  std::shared_ptr<FeedingThread> shared;
  std::optional<PythonThread> python;
  CallBudget launches{share_for_launches, unix_ns()};
  CallBudget waits{share_for_waits, unix_ns()};
  std::optional<CallCapture> capture;  ///< Of the call in progress.
  std::optional<unsigned> last_gpu;
  std::size_t waiting_bytes = 0;
};

CallWatcher::CallWatcher(const Memory& memory, const std::optional<Python>& python,
                         const TraceWindows& windows, bool is_paused)
    : memory_(memory), python_(python), windows_(windows), is_paused_(is_paused) {
  own_state(true);
}

CallWatcher::Own& CallWatcher::own_state(bool has_started_cuda) {
  Own& own = PerThread<Own>::get();
  if (own.shared) return own;
  own.shared = std::make_shared<FeedingThread>();
  FeedingThread& thread = *own.shared;
  thread.id = static_cast<pid_t>(syscall(SYS_gettid));
  thread.pthread = pthread_self();
  thread.has_started_cuda = has_started_cuda;
  pthread_getcpuclockid(pthread_self(), &thread.cpu_clock);
  if (python_) own.python.emplace(memory_, *python_, thread.pthread, true);
  const std::lock_guard lock(mutex_);
  if (new_threads_.size() < most_new_threads) new_threads_.push_back(own.shared);
  return own;
}

std::vector<std::shared_ptr<FeedingThread>> CallWatcher::take_new_threads() {
  const std::lock_guard lock(mutex_);
  return std::exchange(new_threads_, {});
}

// Even the thread's own frames are read through `Memory`: at its shutdown Python frees those of daemon
// threads, which may be in a CUDA call then.
[[gnu::noinline]] void CallWatcher::capture(Own& own, CallCapture& into) {
  if (own.python) into.python = own.python->read();
  if (!into.python.frames.empty()) return;
  into.registers = own_registers();
  // glibc keeps a thread's descriptor above its stack. Only the size depends on this, so a stack that the
  // application has made itself does no harm.
  const Address start = into.registers.stack_pointer;
  const std::size_t size =
      std::min({own.shared->pthread - start, reinterpret_cast<Address>(__libc_stack_end) + 64 - start,
                Address{most_captured_bytes}});
  into.stack = std::make_unique_for_overwrite<std::byte[]>(size);
  into.stack_size = memory_.read_some(start, into.stack.get(), size);
}

void CallWatcher::call_begins(const DriverCall& call) {
  Own& own = own_state();
  own.shared->is_in_call.store(true, std::memory_order_relaxed);
  const TraceWindows::Phase phase = windows_.phase();
  if (is_paused() || phase == TraceWindows::Phase::between) return;
  CallBudget& budget = may_wait(call.kind) ? own.waits : own.launches;
  const auto key =
      reinterpret_cast<std::uintptr_t>(call.kernel_name) + static_cast<std::uintptr_t>(call.kind);
  const std::uint32_t calls =
      budget.choose(key, coarse_time(), busy_threads_.load(std::memory_order_relaxed));
  if (calls == 0) return;
  const Time began = Clock::now();
  CallCapture& taken = own.capture.emplace();
  capture(own, taken);
  budget.charge(Clock::now() - began);
  taken.call = {.kind = call.kind,
                .correlation = call.correlation,
                .calls = calls,
                .start_ns = unix_ns(),
                .is_in_sampled_window = phase == TraceWindows::Phase::sampled};
}

void CallWatcher::work_given(const Call& call, bool is_traced) {
  Own& own = own_state();
  FeedingThread& thread = *own.shared;
  if (call.context != nullptr) {
    own.last_gpu = call.context->device.index;
    const GpuSet fed = thread.gpus_fed.load(std::memory_order_relaxed);
    if (fed == 0) thread.first_fed_ns.store(unix_ns(), std::memory_order_relaxed);
    if ((fed & gpu_bit(*own.last_gpu)) == 0) thread.gpus_fed.fetch_or(gpu_bit(*own.last_gpu));
  }
  if (own.capture && is_traced) hand_over(own);
}

void CallWatcher::call_ends(const DriverCall& call) {
  Own& own = own_state();
  own.shared->is_in_call.store(false, std::memory_order_relaxed);
  if (own.capture && call.kind == CallKind::synchronize) hand_over(own);
  own.capture.reset();
}

std::span<const CallbackId> CallWatcher::tapped() const {
  constexpr auto driver = CUPTI_CB_DOMAIN_DRIVER_API;
  static constexpr CallbackId allocations[] = {{driver, CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2},
                                               {driver, CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2},
                                               {driver, CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged},
                                               {driver, CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2},
                                               {driver, CUPTI_DRIVER_TRACE_CBID_cuMemAllocHost_v2},
                                               {driver, CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc},
                                               {driver, CUPTI_DRIVER_TRACE_CBID_cuMemFreeHost},
                                               {driver, CUPTI_DRIVER_TRACE_CBID_cuMemHostRegister_v2},
                                               {driver, CUPTI_DRIVER_TRACE_CBID_cuMemHostUnregister}};
  return allocations;
}

// A thread that only allocates feeds no GPU, and stays unknown.
void CallWatcher::call_seen(const CUpti_CallbackData& call) {
  const Own* own = PerThread<Own>::find();
  if (own == nullptr || !own->shared) return;
  own->shared->allocating.store(call.callbackSite == CUPTI_API_ENTER ? call.functionName : nullptr,
                                std::memory_order_relaxed);
}

void CallWatcher::hand_over(Own& own) {
  own.capture->call.end_ns = std::max(unix_ns(), own.capture->call.start_ns);
  own.capture->call.gpu = own.last_gpu.value_or(most_gpus);
  const std::lock_guard lock(own.shared->mutex);
  if (own.shared->captures.empty()) own.waiting_bytes = 0;
  own.waiting_bytes += own.capture->stack_size;
  if (own.shared->captures.size() < most_waiting_captures && own.waiting_bytes < most_waiting_stack_bytes) {
    own.shared->captures.push_back(std::move(*own.capture));
  } else {
    ++lost_calls_;
  }
}

}  // namespace cuprofile::host
