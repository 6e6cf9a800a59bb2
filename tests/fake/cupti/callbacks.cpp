// The one subscriber, and CUPTI's part in each of the driver's calls.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <utility>

#include "tests/fake/cupti/cupti.hpp"
#include "tests/fake/cupti/samplers.hpp"
#include "tests/fake/faults.hpp"

namespace fake {
namespace {

constexpr unsigned instrumentation_slowdown = 10;
constexpr std::uint64_t range_profiler_adds_ns = 2500;
constexpr std::uint64_t shortest_serialized_ns = 2900;

struct Subscriber {
  std::atomic<CUpti_CallbackFunc> callback{nullptr};
  std::atomic<void*> userdata{nullptr};
  std::array<std::array<std::atomic<bool>, 2048>, CUPTI_CB_DOMAIN_SIZE> enabled{};
} subscriber;

thread_local bool in_resource_callback = false;
thread_local bool is_in_memset = false;
std::atomic<int> modules_loading{0};
std::atomic<int> memsets_under_way{0};

void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (!subscriber.enabled[domain][id]) return;
  if (CUpti_CallbackFunc callback = subscriber.callback) callback(subscriber.userdata, domain, id, data);
}

/// The range profiler runs a kernel of its own ahead of the application's.
void run_wait_kernel(CUstream stream, const Work& launch) {
  static auto* const function = new CUfunc_st{.name = "WaitNs"};
  const auto work = std::make_shared<Work>();
  work->task.launch = {function, {1, 1, 1}, {1, 1, 1}};
  work->correlation = launch.correlation;
  work->context_id = launch.context_id;
  work->stream_id = launch.stream_id;
  work->device = launch.device;
  record_work(work);
  enqueue(stream, work);
}

class Hooks : public Tool {
  void call_site(Call& call, CUpti_ApiCallbackSite site) override {
    std::uint64_t correlation_data = 0;
    const CUpti_CallbackData data{.callbackSite = site,
                                  .functionName = call_name(call.domain, call.id),
                                  .functionParams = call.params,
                                  .functionReturnValue = &call.result,
                                  .symbolName = call.symbol,
                                  .context = call.context,
                                  .contextUid = call.context != nullptr ? call.context->id.load() : 0,
                                  .correlationData = &correlation_data,
                                  .correlationId = call.correlation};
    if (in_resource_callback && call.id == CUPTI_DRIVER_TRACE_CBID_cuCtxPushCurrent_v2)
      die("a context was pushed while one is destroyed, which crashes CUPTI later");
    const bool is_lazy = call.symbol != nullptr && std::string_view(call.symbol).starts_with("lazy");
    if (site == CUPTI_API_ENTER && is_lazy && is_before_13()) load_unannounced();
    if (site == CUPTI_API_EXIT && !call.is_nested) record_call(call);
    const bool is_memset =
        call.domain == CUPTI_CB_DOMAIN_DRIVER_API && call.id == CUPTI_DRIVER_TRACE_CBID_cuMemsetD8Async;
    if (is_memset && site == CUPTI_API_EXIT && std::exchange(is_in_memset, false)) --memsets_under_way;
    call_back(call.domain, call.id, &data);
    if (is_memset && site == CUPTI_API_ENTER && subscriber.callback != nullptr) {
      is_in_memset = true;
      ++memsets_under_way;
      if (static const long us = setting("FAKE_MEMSET_US", 0); us > 0) usleep(static_cast<useconds_t>(us));
    }
    if (site == CUPTI_API_ENTER && std::string_view(data.functionName) == "cuModuleLoadData" &&
        is_sass_on(nullptr)) {
      const InstrumentedLaunch like_a_launch;
      ++modules_loading;
      usleep(300);
      --modules_loading;
    }
  }

  void memory(const CUpti_ActivityMemory3& operation) override { record_memory(operation); }

  void resource(CUpti_CallbackIdResource id, CUcontext context, void* descriptor) override {
    const CUpti_ResourceData data{.context = context, .resourceDescriptor = descriptor};
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) end_sass_context(context);
    in_resource_callback = true;
    call_back(CUPTI_CB_DOMAIN_RESOURCE, id, &data);
    in_resource_callback = false;
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING && is_pc_sampling_on(context))
      die("a context ended while PC sampling was on");
  }

  bool instruments(CUcontext context) override { return is_sass_on(context); }

  void submit(CUstream stream, const std::shared_ptr<Work>& work) override {
    Task& task = work->task;
    if (task.kind != Task::Kind::kernel) {
      record_work(work);
      return enqueue(stream, work);
    }
    if (task.launch.is_cooperative && setting("FAKE_MPS", 0) != 0 &&
        setting("FAKE_COMPUTE_CAPABILITY", 90) < 90 && setting("FAKE_DRIVER_VERSION", 13000) < 13000 &&
        recorded_kernel_kind(work->context_id) == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
      die("a cooperative kernel was traced under MPS, which hangs");
    sample_stalls(stream->context, task);
    std::optional<InstrumentedLaunch> instrumented;
    if (is_sass_on(stream->context)) {
      instrumented.emplace();
      usleep(20);  // Room for a careless flush to run into it.
      count_by_sass(stream->context, work);
    }
    if (instrumented || task.instrumented) task.behaviour.duration_ns *= instrumentation_slowdown;
    if (recorded_kernel_kind(work->context_id) == CUPTI_ACTIVITY_KIND_KERNEL) {
      wait_for(work_in_flight(stream->context));
      task.behaviour.duration_ns = std::max(task.behaviour.duration_ns, shortest_serialized_ns);
    }
    const bool in_range = count_by_hardware(stream->context, task);
    if (in_range) {
      task.behaviour.duration_ns += range_profiler_adds_ns;
      run_wait_kernel(stream, *work);
    }
    record_work(work);
    enqueue(stream, work);
    if (in_range) wait_for(work_in_flight(stream->context));
  }
};

CUptiResult subscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* userdata) {
  // The first copy keeps the driver for good.
  const void* first = nullptr;
  if (!process().first_cupti.compare_exchange_strong(first, &subscriber) && first != &subscriber)
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  if (std::getenv("FAKE_OTHER_TOOL") != nullptr || process().has_subscriber.exchange(true)) {
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  }
  subscriber.userdata = userdata;
  subscriber.callback = callback;
  *handle = reinterpret_cast<CUpti_SubscriberHandle>(&subscriber);
  attach();
  return CUPTI_SUCCESS;
}

void unsubscribe() {
  subscriber.callback = nullptr;
  for (auto& domain : subscriber.enabled) std::fill(domain.begin(), domain.end(), false);
  process().has_subscriber = false;
}

bool is_subscribed(CUpti_SubscriberHandle handle) {
  return static_cast<void*>(handle) == &subscriber && subscriber.callback != nullptr;
}

}  // namespace

CUptiResult enter_cupti(const char* function) {
  if (process().forked) die("CUPTI was called in a forked child, where its locks may be held for good");
  return static_cast<CUptiResult>(injected_error(function, CUPTI_ERROR_UNKNOWN));
}

void attach() {
  static Tool* const hooks = new Hooks;
  process().tool = hooks;
}

bool is_resource_domain_enabled() {
  const auto& ids = subscriber.enabled[CUPTI_CB_DOMAIN_RESOURCE];
  return std::all_of(ids.begin() + 1, ids.begin() + CUPTI_CBID_RESOURCE_SIZE,
                     [](const auto& enabled) { return enabled.load(); });
}

bool is_any_thread_in_memset() { return memsets_under_way > 0; }
bool is_loading_module() { return modules_loading > 0; }

bool is_in_resource_callback() { return in_resource_callback; }

}  // namespace fake

using namespace fake;

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* userdata) {
  FAKE_ENTER();
  return subscribe(handle, callback, userdata);
}

#if CUPTI_API_VERSION >= 130000
CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* userdata,
                              CUpti_SubscriberParams* params) {
  FAKE_ENTER();
  if (std::getenv("FAKE_OTHER_TOOL") == nullptr && is_newer_than_driver() && !process().has_subscriber)
    die("CUPTI 13.3 forbids the first version's activity calls after cuptiSubscribe_v2");
  if (const char* other = std::getenv("FAKE_OTHER_TOOL")) {
    std::snprintf(params->oldSubscriberName, params->oldSubscriberSize, "%s", other);
  }
  return subscribe(handle, callback, userdata);
}
#endif

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
  FAKE_ENTER();
  if (!is_subscribed(handle)) return CUPTI_ERROR_INVALID_PARAMETER;
  unsubscribe();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize() {
  FAKE_ENTER();
  unsubscribe();
  forget_activity_settings();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  FAKE_ENTER();
  if (!is_subscribed(handle)) return CUPTI_ERROR_INVALID_PARAMETER;
  if (id == call_of_a_later_driver) return CUPTI_ERROR_INVALID_PARAMETER;
  subscriber.enabled.at(domain).at(id) = enable != 0;
  return CUPTI_SUCCESS;
}

/// A node's handle points to its id, and lasts as long as the callback.
CUptiResult cuptiGetGraphNodeId(CUgraphNode node, std::uint64_t* id) {
  FAKE_ENTER();
  *id = *reinterpret_cast<const std::uint64_t*>(node);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(std::uint32_t enable, CUpti_SubscriberHandle handle,
                              CUpti_CallbackDomain domain) {
  FAKE_ENTER();
  if (!is_subscribed(handle)) return CUPTI_ERROR_INVALID_PARAMETER;
  for (auto& enabled : subscriber.enabled.at(domain)) enabled = enable != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackState(std::uint32_t* enabled, CUpti_SubscriberHandle handle,
                                  CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  FAKE_ENTER();
  if (!is_subscribed(handle)) return CUPTI_ERROR_INVALID_PARAMETER;
  *enabled = subscriber.enabled.at(domain).at(id) ? 1 : 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, std::uint32_t id, const char** name) {
  if (id == call_of_a_later_driver && is_newer_than_driver()) {
    *name = "cuMemcpyWithAttributesAsync";
    return CUPTI_SUCCESS;
  }
  if (call_name(domain, id) == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  FAKE_ENTER();
  *name = call_name(domain, id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetContextId(CUcontext context, std::uint32_t* id) {
  FAKE_ENTER();
  *id = context->id;
  return *id != 0 ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_CONTEXT;
}

CUptiResult cuptiGetDeviceId(CUcontext context, std::uint32_t* device) {
  FAKE_ENTER();
  *device = context->device;
  return context->id != 0 ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_CONTEXT;
}
