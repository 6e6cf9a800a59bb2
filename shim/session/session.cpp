#include "shim/session/session.hpp"

#include <unistd.h>

#include <utility>

#include "common/nvidia/library.hpp"
#include "common/runs/identity.hpp"
#include "common/support/process.hpp"
#include "common/support/text.hpp"
#include "common/tables/nvtx_ranges.hpp"
#include "shim/collectors/collectors.hpp"
#include "shim/cupti/cubin.hpp"
#include "shim/cupti/polling.hpp"
#include "shim/session/announcements.hpp"
#include "shim/session/pool_worker.hpp"
#include "shim/support/per_thread.hpp"

namespace cuprofile {
namespace {

// A short job may crash or be killed straight after its first results. So a process's first few waits for
// the GPU also wait for the writer, which takes a millisecond or two.
constexpr int early_saves = 32;
constexpr Duration save_timeout = 500ms;

/// These give no row. They are watched only with counters, to keep them from the shim's own calls of CUPTI.
bool is_only_barred(CallKind kind) {
  return kind == CallKind::code || kind == CallKind::set_up || kind == CallKind::create_context;
}

ProcessFacts gather_facts(const Settings& settings, const FoundCupti& cupti, int driver_version) {
  const pid_t pid = getpid();
  const Launcher& launcher = settings.launcher;
  const std::optional<NumberSet>& ranks = settings.config.ranks;
  return {.owner = identify_owner(launcher, process_environment),
          .launcher = launcher.name,
          .rank = launcher.rank,
          .world_size = launcher.world_size,
          .profiled_ranks = ranks ? std::optional(ranks->text()) : std::nullopt,
          .command = command_line(pid),
          .started_ns = unix_ns(),
          .driver_version = driver_version,
          .cupti_version = cupti.version,
          .cupti_path = cupti.path,
          .launch_blocking = process_environment("CUDA_LAUNCH_BLOCKING") == "1"};
}

}  // namespace

struct Session::Thread {
  std::shared_ptr<CallQueue::Lane> lane;
  KernelCache kernels;
  Context* last_context = nullptr;

  bool in_call = false;
  bool captured = false;
  bool is_between_windows = false;
  bool is_wanted = false;                 ///< The call would get a row, if it were in a window.
  std::optional<std::uint32_t> observed;  ///< The correlation id of the call that the observers are told of.
  Call call;

  // With counters.
  LaunchSerializer::Cache counting;
  LaunchGuard guard;
  ActiveCalls::InFlightCall other_call;  ///< One that gives no row.
  DriverCall other;
  Time synchronize_began;
};

bool Session::counts_with(const Settings& settings) {
  return plan_counters(settings.config).measures() && settings.counts_on_this_rank();
}

Session::Session(Settings settings, Messages& messages, FoundCupti cupti, int driver_version,
                 void (*on_late_work)())
    : settings_(std::move(settings)),
      messages_(messages),
      cupti_(std::move(cupti)),
      facts_(gather_facts(settings_, cupti_, driver_version)),
      run_{settings_, messages, facts_, Clock::now(), working_directory()},
      configured_plan_(plan_counters(settings_.config)),
      contexts_(settings_.config.devices),
      records_(kernels_, contexts_, [this] { pipeline_.wake_writer(); }),
      tracer_(*cupti_.functions, *this, records_),
      flush_lock_(active_calls_, tracer_.loads_kernels_unannounced()),
      counting_(counts_with(settings_) ? std::make_unique<LaunchSerializer>(
                                             settings_, *cupti_.functions, tracer_, active_calls_,
                                             flush_lock_, records_.received(), messages, run_.start)
                                       : nullptr),
      pipeline_(run_, contexts_, records_, tracer_, flush_lock_, counting_.get()),
      wants_ranges_(settings_.config.wants(nvtx_ranges_table)),
      paused_(!settings_.config.enable_on_start),
      saves_left_(early_saves),
      on_late_work_(on_late_work) {}

void Session::start() {
  run_.collectors = make_collectors(run_, *cupti_.functions, flush_lock_, counting_.get());
  Tracer::Options options{.counts = counting_ != nullptr,
                          .has_windows = settings_.config.trace_sample_percent.has_value()};
  for (const std::unique_ptr<Collector>& collector : run_.collectors) {
    if (ActivityConsumer* consumer = collector->consumer()) options.consumers.push_back(consumer);
    if (CallbackTap* tap = collector->tap()) options.taps.push_back(tap);
    if (CallObserver* observer = collector->observer()) observers_.push_back(observer);
  }
  tracer_.start(options);
  try {
    pipeline_.start();
    if (const Owner& owner = facts_.owner;
        !owner.program_id.ends_with(concat(":", owner.pid, ":", owner.pid_started))) {
      const auto save = [this] {
        has_unsaved_results_ = false;
        if (!has_ended_early_) pipeline_.catch_up(Clock::now() + save_timeout);
      };
      save_rows_of_pool_worker({has_unsaved_results_, save, [this] {
                                  pipeline_.expect_no_more_work();
                                  finish();
                                }});
    }
  } catch (const std::exception&) {
    tracer_.abandon();
    throw;
  }
}

void Session::stand_aside(const std::string& library) {
  end_early(
      concat(library.empty() ? "the program" : library, " uses CUPTI itself, so cuprofile stood aside"));
  pipeline_.hand_over_cupti();
}

void Session::end_early(const std::string& reason) {
  const std::unique_lock lock(ending_, time_limits().kernels_at_exit);
  if (!lock || exiting_thread_ != nullptr || has_ended_early_.exchange(true)) return;
  messages_.say(concat("the log ends here: ", reason));
  NvtxRanges::instance().switch_on(false);
  for (const std::unique_ptr<Collector>& collector : run_.collectors) collector->process_ending();
  pipeline_.cut_off_for_good(concat(reason, " at ", format_time(unix_ns())));
}

bool Session::would_hang_in(const DriverCall& launch, const Context* context) const {
  return launch.is_cooperative && context != nullptr && context->device.is_under_mps_before_hopper &&
         (facts_.driver_version < 13000 || cupti_.functions->is_before_13());
}

void Session::finish() {
  const std::unique_lock lock(ending_, time_limits().kernels_at_exit);
  if (!lock || has_ended_early_) return;
  // However this ends: threads that are held must not wait for good.
  const std::unique_ptr<ExitHold, decltype([](ExitHold* hold) { hold->start_countdown(); })> held(
      &exit_hold_);
  exiting_thread_ = &PerThread<Thread>::get();
  for (const std::unique_ptr<Collector>& collector : run_.collectors) collector->process_ending();
  pipeline_.finish();
  finished_ = true;
}

FairMutex::Lock Session::hold_flushes() { return flush_lock_.keep_out(200ms); }

void Session::context_created(ContextHandle handle, std::uint32_t id, const DeviceInfo& device) {
  const Thread& thread = PerThread<Thread>::get();
  const Context& context =
      contexts_.add(id, handle, device, !thread.other_call || thread.other.kind != CallKind::create_context);
  if (counting_) counting_->wait_risk().context_created();
  if (!context.profiled || exiting_thread_ != nullptr || has_ended_early_) return;
  for (const std::unique_ptr<Collector>& collector : run_.collectors) collector->context_created(context);
}

void Session::context_ending(ContextHandle handle) {
  Context* context = contexts_.find_live(handle);
  if (context == nullptr || has_ended_early_) return;
  Thread& thread = PerThread<Thread>::get();
  if (counting_) counting_->context_ending(*context, thread.guard, thread.counting);
  for (const std::unique_ptr<Collector>& collector : run_.collectors) collector->context_ending(*context);
  context->destroyed = true;
}

void Session::call_begins(const DriverCall& driver_call) {
  if (has_ended_early_.load(std::memory_order_relaxed)) return;
  Thread& thread = PerThread<Thread>::get();
  const CallKind kind = driver_call.kind;
  if (counting_ && (kind == CallKind::synchronize || kind == CallKind::readback))
    thread.synchronize_began = Clock::now();
  if (!thread.observed && (gives_work(kind) || kind == CallKind::synchronize)) {
    thread.observed = driver_call.correlation;
    for (CallObserver* observer : observers_) observer->call_begins(driver_call);
  }
  const TraceWindows::Phase phase = run_.windows.phase();
  if (thread.in_call || kind == CallKind::synchronize) return;
  if (is_only_barred(kind)) {
    counting_->wait_risk().note(driver_call.sharing);
    if (thread.other_call) return;
    thread.other_call = active_calls_.enter(
        kind == CallKind::code ? ActiveCalls::code_loads : ActiveCalls::set_up, ActiveCalls::any_gpu);
    thread.other = driver_call;
    return;
  }
  if (gives_work(kind) && is_left_behind(thread)) {
    messages_.say("other threads went on launching while the process exited; that work has no rows", false);
    exit_hold_.wait();
  }
  thread.is_between_windows = phase == TraceWindows::Phase::between && gives_work(kind);
  if (!thread.lane) thread.lane = pipeline_.calls().new_lane();

  Call& call = thread.call;
  call = {.kind = kind, .uncounted = Uncounted::filtered, .correlation = driver_call.correlation};
  call.context = context_of(thread, driver_call);
  if (would_hang_in(driver_call, call.context)) {
    return end_early(
        "tracing a cooperative kernel under MPS can hang on this GPU before CUDA 13 and its driver, so "
        "cuprofile stood aside");
  }
  if (call.context != nullptr && !call.context->working &&
      (gives_work(kind) || kind == CallKind::begin_capture)) {
    begin_work_in(*call.context, thread);
  }
  if (kind == CallKind::kernel) {
    Kernel& kernel =
        thread.kernels.find(driver_call.kernel_name != nullptr ? driver_call.kernel_name : "", kernels_);
    if (!kernel.launched.load(std::memory_order_relaxed)) kernel.launched = true;
    call.kernel = &kernel;
  }
  if (gives_work(kind)) {
    call.muted = is_muted(thread, call.context);
    call.is_sampled = phase == TraceWindows::Phase::sampled;
    if (wants_ranges_ && !thread.is_between_windows) call.ranges = NvtxRanges::open_on_this_thread();
  }
  thread.is_wanted = gives_work(kind) && !call.muted;
  call.muted = call.muted || thread.is_between_windows;
  if (counting_ && kind != CallKind::profiler_start && kind != CallKind::profiler_stop)
    thread.guard = counting_->enter(call, driver_call, thread.counting);
  if (may_end_context(kind)) prepare_for_end_of_context(thread);
  thread.in_call = true;
  thread.captured = false;
  if (thread.is_between_windows && !counting_) return;
  call.start = Clock::now();  // Waiting for counting is not the call's own time.
  if (gives_work(kind) && !thread.is_between_windows) thread.lane->begin(call);
}

void Session::call_captured() {
  if (Thread* thread = PerThread<Thread>::find()) thread->captured = true;
}

void Session::call_ends(const DriverCall& driver_call, CallResult result) {
  Thread& thread = PerThread<Thread>::get();
  const CallKind kind = driver_call.kind;
  if (thread.other_call && thread.other.correlation == driver_call.correlation) thread.other_call.reset();
  if (result == CallResult::kernel_faulted) pipeline_.expect_no_more_work();
  if (is_only_barred(kind)) return;
  if (thread.in_call && thread.call.correlation == driver_call.correlation) end_call(thread, result);
  if (thread.observed == driver_call.correlation && !thread.in_call) {
    thread.observed.reset();
    for (CallObserver* observer : observers_) observer->call_ends(driver_call);
  }
  const bool has_synchronized = kind == CallKind::synchronize || kind == CallKind::readback;
  if (counting_ && !thread.in_call) {
    if (has_synchronized) counting_->synchronized(thread.synchronize_began);
    wait_for_flush();
  }
  if (has_synchronized || kind == CallKind::profiler_stop) save_rows_so_far();
}

void Session::end_call(Thread& thread, CallResult result) {
  Call& call = thread.call;
  if (!thread.is_between_windows || counting_) call.end = Clock::now();
  thread.in_call = false;
  // Held until the call is in its lane, so that a counted launch's record cannot come first.
  LaunchGuard guard = std::exchange(thread.guard, {});
  if (counting_) counting_->leave(call, guard, result);

  if (thread.is_wanted && result == CallResult::succeeded && !thread.captured) {
    for (CallObserver* observer : observers_) observer->work_given(call, !thread.is_between_windows);
  }
  const bool toggles = call.kind == CallKind::profiler_start || call.kind == CallKind::profiler_stop;
  if (result != CallResult::succeeded || thread.captured || thread.is_between_windows ||
      !(toggles || gives_work(call.kind))) {
    call.ranges.reset();
    return thread.lane->end_without_work();
  }
  if (toggles) {
    paused_ = call.kind == CallKind::profiler_stop;
    for (const std::unique_ptr<Collector>& collector : run_.collectors) collector->pause(paused_);
  }
  if (!toggles && !call.muted && !has_unsaved_work_.load(std::memory_order_relaxed)) has_unsaved_work_ = true;
  const bool slowed = call.counts != nullptr;
  thread.lane->end(std::move(call));
  guard = {};

  if (slowed && !slowing_said_ && !slowing_said_.exchange(true)) announce_slowing(settings_, messages_);
  if (exiting_thread_.load(std::memory_order_relaxed) == &thread && std::exchange(finished_, false))
    on_late_work_();
}

void Session::module_loaded(std::string_view cubin) {
  const Cubin module(cubin);
  for (const std::string_view name : module.functions_that_launch())
    kernels_.intern(name).launches_kernels = true;
  if (counting_) {
    if (module.has_managed_variables()) counting_->wait_risk().note(Sharing::with_host);
    for (const PollingKernel& kernel : find_polling(module))
      kernels_.intern(kernel.name).add_code(kernel.polling);
  }
  for (const std::unique_ptr<Collector>& collector : run_.collectors) collector->module_loaded(cubin);
}

void Session::trouble(const char* what) noexcept {
  try {
    messages_.say(concat("rows or cells may be missing: ", what));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is no memory even for that.
  }
}

Context* Session::context_of(Thread& thread, const DriverCall& driver_call) {
  if (driver_call.ending_device) return contexts_.find_live_primary(*driver_call.ending_device);
  if (may_end_context(driver_call.kind)) return contexts_.find_live(driver_call.ending_context);
  const std::uint32_t id = driver_call.context_id;
  Context*& last = thread.last_context;
  if (last == nullptr || last->id != id || last->destroyed) last = contexts_.find(id);
  return last;
}

void Session::begin_work_in(Context& context, Thread& thread) {
  const std::lock_guard lock(preparing_);
  if (context.working) return;
  const bool can_count =
      counting_ && context.profiled && context.handle != nullptr && exiting_thread_ == nullptr;
  context.plan = can_count ? counting_->prepare(context, thread.counting) : configured_plan_;
  announce_refusals(context.plan, messages_);
  context.worked_before = working_contexts_++;
  context.working = true;
  pipeline_.wake_writer();
}

bool Session::is_left_behind(const Thread& thread) const {
  const Thread* exiting = exiting_thread_.load(std::memory_order_relaxed);
  return exiting != nullptr && exiting != &thread;
}

bool Session::is_muted(const Thread& thread, const Context* context) const {
  return is_left_behind(thread) || paused_.load(std::memory_order_relaxed) ||
         (context != nullptr && !context->profiled);
}

// The times of serially recorded kernels go with their context, and a flush must not meet its teardown.
void Session::prepare_for_end_of_context(Thread& thread) {
  if (exiting_thread_ != nullptr) return;
  pipeline_.flush_now(Clock::now() + save_timeout);
  thread.guard.exclusion.no_flush = flush_lock_.keep_out(save_timeout);
}

void Session::wait_for_flush() {
  if (exiting_thread_ != nullptr || has_ended_early_ || !flush_lock_.launcher_should_wait()) return;
  const Time began = Clock::now();
  pipeline_.flush_now(began + save_timeout);
  counting_->sampler().charge(nullptr, Clock::now() - began);
}

void Session::save_rows_so_far() {
  if (!has_unsaved_work_.load(std::memory_order_relaxed) || exiting_thread_ != nullptr || has_ended_early_)
    return;
  has_unsaved_work_ = false;
  if (saves_left_ <= 0) {
    has_unsaved_results_ = true;
    return;
  }
  --saves_left_;
  const std::uint64_t began_ns = unix_ns();
  if (!pipeline_.catch_up(Clock::now() + save_timeout)) saves_left_ = 0;
  run_.saves.add({began_ns, std::max(unix_ns(), began_ns) - began_ns});
}

}  // namespace cuprofile
