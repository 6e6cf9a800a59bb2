#include "shim/cupti/callbacks.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <span>
#include <utility>

#include "shim/cupti/call_kinds.hpp"

namespace cuprofile {
namespace {

std::atomic<bool> ignoring_all{false};

/// CUDA calls made inside a callback call back in turn.
thread_local bool inside_shim = false;

/// The gate that this thread's outermost call has entered.
thread_local struct {
  CallGate* gate = nullptr;
  std::uint32_t correlation = 0;
} passage;

/// The shim's own, by `gettid`.
std::array<std::atomic<std::uint32_t>, 128> ignored_threads{};
std::atomic<std::size_t> ignored_thread_count{0};

constexpr CUresult faults[] = {
    CUDA_ERROR_ILLEGAL_ADDRESS,       CUDA_ERROR_LAUNCH_TIMEOUT,      CUDA_ERROR_ASSERT,
    CUDA_ERROR_HARDWARE_STACK_ERROR,  CUDA_ERROR_ILLEGAL_INSTRUCTION, CUDA_ERROR_MISALIGNED_ADDRESS,
    CUDA_ERROR_INVALID_ADDRESS_SPACE, CUDA_ERROR_INVALID_PC,          CUDA_ERROR_LAUNCH_FAILED};

CallResult result_of(const CUpti_CallbackData& data) {
  const auto* result = static_cast<const CUresult*>(data.functionReturnValue);
  if (result == nullptr || *result == CUDA_SUCCESS) return CallResult::succeeded;
  if (is_among(*result, faults)) return CallResult::kernel_faulted;
  const bool abandoned =
      *result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED || *result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
  return abandoned ? CallResult::capture_abandoned : CallResult::failed;
}

bool matters_only_to_counting(CallKind kind) {
  return kind == CallKind::begin_capture || kind == CallKind::end_capture ||
         kind == CallKind::needs_tracing || kind == CallKind::stream_wait || kind == CallKind::code ||
         kind == CallKind::set_up || kind == CallKind::create_context;
}

void read_launch(std::string_view name, const void* params, DriverCall& call) {
  const auto* plain = static_cast<const cuLaunchKernel_params*>(params);
  CUstream stream = CU_STREAM_PER_THREAD;  // For the calls of CUDA 3, whose stream is not read.
  call.is_cooperative = name.starts_with("cuLaunchCooperative");
  if (name.starts_with("cuLaunchKernelEx")) {
    const auto* extended = static_cast<const cuLaunchKernelEx_params*>(params);
    call.function = extended->f;
    const CUlaunchConfig* config = extended->config;
    if (config == nullptr) return;
    stream = config->hStream;
    for (const CUlaunchAttribute& attribute :
         std::span(config->attrs, config->attrs ? config->numAttrs : 0)) {
      if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        call.is_cooperative = attribute.value.cooperative != 0;
    }
  } else {
    call.function = plain->f;
    if (call.is_cooperative || name.starts_with("cuLaunchKernel")) stream = plain->hStream;
  }
  call.is_on_legacy_stream = stream == CU_STREAM_LEGACY || (stream == nullptr && !name.ends_with("_ptsz"));
}

Sharing read_sharing(const CUpti_CallbackData& data) {
  const std::string_view name = data.functionName;
  const bool is_blocking_stream =
      name.starts_with("cuStreamCreate") &&
      (static_cast<const cuStreamCreate_params*>(data.functionParams)->Flags & CU_STREAM_NON_BLOCKING) == 0;
  return is_blocking_stream ? Sharing::none : sharing_of_call(name);
}

/// The versions of each of these calls agree in the parameters that are read here.
void read_parameters(const CUpti_CallbackData& data, DriverCall& call) {
  const std::string_view name = data.functionName;
  const void* params = data.functionParams;
  if (call.kind == CallKind::kernel) {
    call.kernel_name = data.symbolName;
    read_launch(name, params, call);
  } else if (name.starts_with("cuCtxDestroy")) {
    call.ending_context = static_cast<const cuCtxDestroy_v2_params*>(params)->ctx;
  } else {
    call.ending_device = static_cast<const cuDevicePrimaryCtxReset_v2_params*>(params)->dev;
  }
}

}  // namespace

void Callbacks::subscribe() {
  const CUptiResult result = cupti_.subscribe.attempt(&subscriber_, dispatch, this);
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    // Only to learn the name: from CUPTI 13.3 on, this way to subscribe forbids the activity calls used here.
    std::array<char, 128> other{};
    SubscriberNames names{sizeof names, "cuprofile", other.data(), other.size() - 1};
    if (cupti_.subscribe_by_name.attempt(&subscriber_, dispatch, this, &names) == CUPTI_SUCCESS)
      unsubscribe();
    throw GpuError(concat(
        "another tool is using CUPTI (",
        is_letter(other[0]) ? other.data() : "Nsight, cuda-gdb, compute-sanitizer or a framework's profiler",
        "), so cuprofile stands aside"));
  }
  cupti_.subscribe.check(result);
}

void Callbacks::enable(bool for_counting, bool for_windows) {
  for (CUpti_CallbackId id = 1; id < kinds_.size(); ++id) {
    const char* name = nullptr;
    const CUptiResult result = cupti_.get_callback_name.attempt(CUPTI_CB_DOMAIN_DRIVER_API, id, &name);
    if (result != CUPTI_ERROR_INVALID_PARAMETER) cupti_.get_callback_name.check(result);
    if (result != CUPTI_SUCCESS || name == nullptr) continue;
    const CallKind kind = kind_of_call(name);
    if (kind == CallKind::other || (!for_counting && matters_only_to_counting(kind))) continue;
    // A CUPTI that is newer than the driver names calls which the driver lacks, and refuses to watch them.
    const CUptiResult enabled =
        cupti_.enable_callback.attempt(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id);
    if (enabled != CUPTI_ERROR_INVALID_PARAMETER || id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel)
      cupti_.enable_callback.check(enabled);
    if (enabled == CUPTI_SUCCESS) kinds_[id] = kind;
    shares_[id] = sharing_of_call(name) != Sharing::none;
    if (for_windows && gives_work(kind)) gates_[id] = &other_work_;
    if (std::string_view(name).starts_with("cuMemset")) gates_[id] = &memsets_;
  }
  if (for_counting) {
    // Without the whole domain, SASS metrics give no records, and no error.
    cupti_.enable_domain(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE);
  } else {
    for (const CUpti_CallbackId id :
         {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
          CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_MODULE_LOADED}) {
      cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, id);
    }
  }
  for (const auto& [which, tap] : taps_)
    cupti_.enable_callback.attempt(1, subscriber_, which.domain, which.id);
  // Early versions lack it. Their background errors come back from the next call.
  cupti_.enable_domain.attempt(1, subscriber_, CUPTI_CB_DOMAIN_STATE);
}

void Callbacks::add_tap(CallbackTap& tap) {
  for (const CallbackId which : tap.tapped()) taps_.emplace_back(which, &tap);
}

void Callbacks::unsubscribe() {
  // The first call may only be handing over an error from the background.
  if (cupti_.unsubscribe.attempt(subscriber_) != CUPTI_SUCCESS) cupti_.unsubscribe.attempt(subscriber_);
}

bool Callbacks::is_subscribed() const {
  if (!cupti_.get_callback_state) return true;
  const auto is_enabled = [this] {
    std::uint32_t enabled = 0;
    return cupti_.get_callback_state.attempt(&enabled, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API,
                                             CUPTI_DRIVER_TRACE_CBID_cuCtxDestroy_v2) == CUPTI_SUCCESS &&
           enabled != 0;
  };
  // The first call may only be handing over an error from the background.
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (is_enabled()) return true;
  }
  return false;
}

Callbacks::HeldWork Callbacks::hold_work(Duration wait_for_memsets) {
  HeldWork held{.memsets = memsets_.close()};
  held.is_safe = memsets_.drains_within(wait_for_memsets);
  if (!held.is_safe) return held;
  held.others = other_work_.close();
  // One that takes longer is waiting for the GPU, and may do so for as long as a kernel runs.
  other_work_.drains_within(1ms);
  return held;
}

void Callbacks::ignore_this_thread() {
  if (std::exchange(inside_shim, true)) return;
  ignored_threads[ignored_thread_count++ % ignored_threads.size()] =
      static_cast<std::uint32_t>(syscall(SYS_gettid));
}

bool Callbacks::is_ignored_thread(std::uint32_t thread_id) {
  return is_among(
      thread_id,
      std::span(ignored_threads).first(std::min(ignored_thread_count.load(), ignored_threads.size())));
}

void Callbacks::ignore_all() { ignoring_all = true; }

void Callbacks::dispatch(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (ignoring_all.load(std::memory_order_relaxed)) return;
  auto& callbacks = *static_cast<Callbacks*>(self);
  if (domain == CUPTI_CB_DOMAIN_STATE && id == CUPTI_CBID_STATE_FATAL_ERROR) {
    const char* message = static_cast<const CUpti_StateData*>(data)->notification.message;
    callbacks.listener_.trouble(message != nullptr ? message : "CUPTI met a fatal error");
  }
  // A module is the application's even where a call of the shim made the driver load it.
  if (inside_shim && (domain != CUPTI_CB_DOMAIN_RESOURCE || id != CUPTI_CBID_RESOURCE_MODULE_LOADED)) return;
  const bool was_inside = std::exchange(inside_shim, true);
  const int applications_errno = errno;
  try {
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
      callbacks.on_driver_call(id, *static_cast<const CUpti_CallbackData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      callbacks.on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
    }
    callbacks.tell_taps({domain, id}, data);
  } catch (const std::exception& error) {
    callbacks.listener_.trouble(error.what());
  }
  errno = applications_errno;
  inside_shim = was_inside;
}

void Callbacks::on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  const CallKind kind = id < kinds_.size() ? kinds_[id] : CallKind::other;
  if (kind == CallKind::other) return;
  DriverCall call{kind, data.correlationId, data.contextUid};
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (kind == CallKind::kernel || may_end_context(kind)) read_parameters(data, call);
    if (kind == CallKind::set_up && shares_[id]) call.sharing = read_sharing(data);
    listener_.call_begins(call);
    if (gates_[id] == nullptr || passage.gate != nullptr) return;
    gates_[id]->enter();
    passage = {gates_[id], call.correlation};
  } else {
    if (passage.gate != nullptr && passage.correlation == call.correlation)
      std::exchange(passage.gate, nullptr)->leave();
    listener_.call_ends(call, result_of(data));
  }
}

void Callbacks::tell_taps(CallbackId which, const void* data) {
  for (const auto& [tapped, tap] : taps_) {
    if (tapped != which) continue;
    if (which.domain == CUPTI_CB_DOMAIN_RESOURCE) {
      tap->resource_changed(which.id, *static_cast<const CUpti_ResourceData*>(data));
      continue;
    }
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    tap->call_seen(call);
    if (call.callbackSite == CUPTI_API_EXIT && result_of(call) == CallResult::succeeded)
      tap->call_returned(which.id, call);
  }
}

void Callbacks::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  std::uint32_t context_id = 0;
  std::uint32_t device = 0;
  switch (id) {
    case CUPTI_CBID_RESOURCE_CONTEXT_CREATED:
      cupti_.get_context_id(data.context, &context_id);
      cupti_.get_device_id(data.context, &device);
      listener_.context_created(data.context, context_id, devices_.describe(device));
      break;
    case CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
      listener_.context_ending(data.context);
      break;
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED:
      listener_.call_captured();
      break;
    case CUPTI_CBID_RESOURCE_MODULE_LOADED:
      if (const auto* module = static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
          module != nullptr && module->pCubin != nullptr) {
        listener_.module_loaded({module->pCubin, module->cubinSize});
      }
      break;
    default:
      break;
  }
}

}  // namespace cuprofile
