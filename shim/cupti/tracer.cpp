#include "shim/cupti/tracer.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <map>
#include <mutex>

#include "shim/cupti/activity_buffers.hpp"
#include "shim/cupti/callbacks.hpp"
#include "shim/cupti/record_clock.hpp"

namespace cuprofile {
namespace {

/// CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, which early headers lack.
constexpr auto per_thread_buffers = static_cast<CUpti_ActivityAttribute>(9);

/// Before 13.0 Update 1, switching off the records of concurrent kernels can deadlock.
constexpr std::uint32_t first_to_pause_kernels = 130001;

/// A CUPTI that lacks the attribute refuses, and behaves as wanted.
void set_switch(const Cupti& cupti, CUpti_ActivityAttribute attribute, bool on) {
  std::uint8_t value = on ? 1 : 0;
  std::size_t size = sizeof value;
  cupti.set_activity_attribute.attempt(attribute, &size, &value);
}

}  // namespace

class Tracer::State {
 public:
  State(const Cupti& library, CallListener& call_listener, RecordListener& record_listener)
      : cupti(library),
        calls(call_listener),
        callbacks(library, devices, call_listener),
        buffers(library, devices, record_listener) {}

  static void CUPTIAPI lend_buffer(std::uint8_t** bytes, std::size_t* size, std::size_t* most_records) {
    *bytes = nullptr;
    guarded([&](State& state) { *bytes = state.buffers.lend(); });
    *size = *bytes != nullptr ? ActivityBuffers::buffer_size : 0;
    *most_records = 0;
    // CUPTI before 12.9 crashes without a buffer. With one that has no room, it drops the records and counts
    // them.
    alignas(8) static std::array<std::uint8_t, 8> no_room{};
    if (*bytes == nullptr) *bytes = no_room.data();
  }

  static void CUPTIAPI take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* bytes,
                                   std::size_t /*size*/, std::size_t valid_size) {
    guarded([&](State& state) { state.buffers.take_back(bytes, valid_size, state.forcing); });
  }

  void record_kernels_as(CUpti_ActivityKind kind, CUcontext context) {
    const std::lock_guard lock(kernel_kinds_mutex);
    const CUpti_ActivityKind of_all =
        is_paused && can_pause_kernels ? CUPTI_ACTIVITY_KIND_INVALID : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) kind = of_all;
    switch_kind(context, kernel_kinds.try_emplace(context, of_all).first->second, kind);
  }

  bool record_all(bool on) {
    const std::lock_guard lock(kernel_kinds_mutex);
    const auto is_counting = [](const auto& entry) { return entry.second == CUPTI_ACTIVITY_KIND_KERNEL; };
    if (has_stopped || std::any_of(kernel_kinds.begin(), kernel_kinds.end(), is_counting)) return false;
    const Callbacks::HeldWork held = callbacks.hold_work(10ms);
    if (!held.is_safe) return false;
    is_paused = true;  // Also if it fails halfway.
    for (auto& [context, present] : kernel_kinds)
      switch_kind(
          context, present,
          on || !can_pause_kernels ? CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL : CUPTI_ACTIVITY_KIND_INVALID);
    for (const CUpti_ActivityKind kind : kinds) {
      if (!is_among(kind, lasting_kinds)) on ? cupti.enable_activity(kind) : cupti.disable_activity(kind);
    }
    return true;
  }

  void switch_kind(CUcontext context, CUpti_ActivityKind& present, CUpti_ActivityKind kind) const {
    if (present == kind) return;
    if (present != CUPTI_ACTIVITY_KIND_INVALID) cupti.disable_activity_in(context, present);
    present = CUPTI_ACTIVITY_KIND_INVALID;
    if (kind != CUPTI_ACTIVITY_KIND_INVALID) cupti.enable_activity_in(context, kind);
    present = kind;
  }

  /// The buffer callbacks carry no pointer of ours.
  static inline std::atomic<State*> current{nullptr};

  const Cupti& cupti;
  CallListener& calls;
  Devices devices;
  Callbacks callbacks;
  ActivityBuffers buffers;
  std::atomic<bool> forcing{false};
  std::vector<CUpti_ActivityKind> kinds{CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                        CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
  const bool can_pause_kernels = !cupti.is_before(first_to_pause_kernels);
  std::vector<CUpti_ActivityKind> lasting_kinds;
  std::vector<CUpti_ActivityKind> self_enabled_kinds;
  bool shares_one_buffer = false;
  std::atomic<bool> has_stopped{false};
  std::atomic<bool> is_paused{false};
  std::mutex kernel_kinds_mutex;
  std::map<CUcontext, CUpti_ActivityKind> kernel_kinds;  ///< Of the contexts with a setting of their own.
  std::string counting_refused;

 private:
  template <class Work>
  static void guarded(Work work) {
    State* state = current;
    try {
      if (state != nullptr) work(*state);
    } catch (const std::exception& error) {
      state->calls.trouble(error.what());
    }
  }
};

Tracer::Tracer(const Cupti& cupti, CallListener& calls, RecordListener& records)
    : state_(std::make_unique<State>(cupti, calls, records)) {}

Tracer::~Tracer() = default;

void Tracer::start(const Options& options) {
  const Cupti& cupti = state_->cupti;
  for (CallbackTap* tap : options.taps) state_->callbacks.add_tap(*tap);
  state_->callbacks.subscribe();
  try {
    State::current = state_.get();
    state_->callbacks.enable(options.counts, options.has_windows);
    // With a buffer for each thread, a thread's end makes CUPTI flush it in the background, which deadlocks
    // with a counted launch.
    state_->shares_one_buffer = options.counts;
    if (options.counts) set_switch(cupti, per_thread_buffers, false);
    cupti.register_buffer_callbacks(State::lend_buffer, State::take_buffer);
    set_switch(cupti, CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, true);

    // Left to itself, CUPTI's thread flushes whenever a buffer is full, which deadlocks with a counted
    // launch. With this period it sleeps, and every flush is ours.
    const CUptiResult asleep = cupti.set_flush_period.attempt(std::numeric_limits<std::int32_t>::max());
    if (asleep != CUPTI_SUCCESS) {
      state_->counting_refused = describe_cupti_error(cupti.set_flush_period.name(), asleep);
    }

    if (!options.consumers.empty()) cupti.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    if (!state_->can_pause_kernels) state_->lasting_kinds.push_back(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    RecordClock::follow(cupti);
    for (ActivityConsumer* consumer : options.consumers) {
      state_->self_enabled_kinds.insert(state_->self_enabled_kinds.end(),
                                        consumer->self_enabled_kinds().begin(),
                                        consumer->self_enabled_kinds().end());
      state_->buffers.add_consumer(*consumer);
      if (consumer->outlasts_windows())
        state_->lasting_kinds.insert(state_->lasting_kinds.end(), consumer->kinds().begin(),
                                     consumer->kinds().end());
      state_->kinds.insert(state_->kinds.end(), consumer->kinds().begin(), consumer->kinds().end());
    }
    for (const CUpti_ActivityKind kind : state_->kinds) cupti.enable_activity(kind);
  } catch (const GpuError&) {
    abandon();
    throw;
  }
}

void Tracer::abandon() {
  stop();
  ignore_callbacks();
  state_->callbacks.unsubscribe();
}

void Tracer::hand_over() {
  const Cupti& cupti = state_->cupti;
  state_->callbacks.unsubscribe();
  for (const CUpti_ActivityKind kind : state_->self_enabled_kinds) cupti.disable_activity.attempt(kind);
  // A buffer of ours that is still out would go to the next user, who might free it.
  state_->forcing = true;
  cupti.flush_all.attempt(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  set_switch(cupti, CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, false);
  if (state_->shares_one_buffer && !cupti.is_before_13()) set_switch(cupti, per_thread_buffers, true);
  cupti.set_flush_period.attempt(0);
  cupti.set_thread_id_type.attempt(CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT);
  ignore_callbacks();
}

void Tracer::adopt_this_thread() { Callbacks::ignore_this_thread(); }

void Tracer::ignore_callbacks() {
  Callbacks::ignore_all();
  State::current = nullptr;
}

void Tracer::stop() {
  const Cupti& cupti = state_->cupti;
  const Callbacks::HeldWork held = state_->callbacks.hold_work(time_limits().barred_call / 4);
  for (const CUpti_ActivityKind kind : state_->kinds) cupti.disable_activity.attempt(kind);
  state_->has_stopped = true;
  const std::lock_guard lock(state_->kernel_kinds_mutex);
  for (auto& [context, kind] : state_->kernel_kinds) {
    if (kind != CUPTI_ACTIVITY_KIND_INVALID) cupti.disable_activity_in.attempt(context, kind);
    kind = CUPTI_ACTIVITY_KIND_INVALID;
  }
}

bool Tracer::pause() { return state_->record_all(false); }

bool Tracer::resume() {
  if (!state_->record_all(true)) return false;
  state_->is_paused = false;
  return true;
}

bool Tracer::can_pause_kernels() const { return state_->can_pause_kernels; }

bool Tracer::is_paused() const { return state_->is_paused; }

void Tracer::record_serially(ContextHandle context) {
  state_->record_kernels_as(CUPTI_ACTIVITY_KIND_KERNEL, context);
}

void Tracer::record_concurrently(ContextHandle context) {
  state_->record_kernels_as(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, context);
}

void Tracer::forget(ContextHandle context) {
  const std::lock_guard lock(state_->kernel_kinds_mutex);
  state_->kernel_kinds.erase(context);
}

bool Tracer::has_stopped() const { return state_->has_stopped; }

bool Tracer::loads_kernels_unannounced() const { return state_->cupti.is_before_13(); }

const std::string& Tracer::counting_refused() const { return state_->counting_refused; }

void Tracer::flush(bool by_force) {
  const Cupti& cupti = state_->cupti;
  if (!RecordClock::follow(cupti))
    state_->calls.trouble(
        "the job has given CUPTI a clock that does not count nanoseconds, so its records have no times");
  state_->forcing = by_force;
  const CUptiResult result = cupti.flush_all.attempt(by_force ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  state_->forcing = false;
  read_held_buffers();
  cupti.flush_all.check(result);
}

void Tracer::read_held_buffers() { state_->buffers.read_held_buffers(); }

std::uint64_t Tracer::take_dropped() {
  std::size_t dropped = 0;
  return state_->cupti.dropped_records.attempt(nullptr, 0, &dropped) == CUPTI_SUCCESS ? dropped : 0;
}

bool Tracer::is_subscribed() const { return state_->callbacks.is_subscribed(); }

std::uint64_t Tracer::mark() const { return state_->buffers.newest_number(); }

std::uint64_t Tracer::delivered_up_to() const { return state_->buffers.all_back_up_to(); }

std::size_t Tracer::bytes_held_back() const { return state_->buffers.bytes_out(); }

}  // namespace cuprofile
