#include "shim/counting/launch_serializer.hpp"

#include <utility>

#include "common/format/escape.hpp"
#include "common/support/text.hpp"
#include "shim/session/announcements.hpp"
#include "shim/support/wait.hpp"

namespace cuprofile {
namespace {

/// For earlier work, while none of it finishes. It may be waiting for the very launch that waits for it.
constexpr Duration patience_with_work = 2s;
/// Enough to learn that the GPU is idle.
constexpr Duration no_patience = 500us;
/// For a counted kernel, inside its launch. It may be waiting for what the host does next.
constexpr Duration patience_in_launch = 10ms;
constexpr Duration suspect_after = 5s;

}  // namespace

LaunchSerializer::LaunchSerializer(const Settings& settings, const Cupti& cupti, Tracer& tracer,
                                   FairMutex& flushes, const std::atomic<std::uint64_t>& progress,
                                   Messages& messages, Time start)
    : settings_(settings),
      cupti_(cupti),
      tracer_(tracer),
      flushes_(flushes),
      progress_(progress),
      messages_(messages),
      copies_disturb_(plan_counters(settings.config).sass_metrics.empty()),
      flush_escort_(tracer.loads_kernels_unannounced()),
      mode_(tracer, messages),
      start_(start),
      sampler_(settings.config.counter_sample, settings.config.counter_budget_percent, start),
      allowance_(settings.config.counter_memory, settings.config.counter_budget_percent.has_value()) {}

CounterPlan LaunchSerializer::prepare(Context& context) {
  if (!tracer_.counting_refused().empty())
    return plan_without_engines(settings_.config, tracer_.counting_refused());
  const FairMutex::Lock turn = turns_.take();
  const FairMutex::Lock no_flush = flushes_.take();
  const Time began = Clock::now();
  auto meter = std::make_unique<CounterSession>(cupti_, settings_.config, context.handle,
                                                context.device.index, captures_ == 0);
  CounterPlan plan = meter->plan();
  if (plan.measures())
    stations_.emplace(&context, ContextCounters{std::move(meter), ContextEvent(context.handle), passages_});
  charge(nullptr, began);
  return plan;
}

void LaunchSerializer::context_ending(Context& context, const LaunchGuard* ticket) {
  const bool has_turn = ticket != nullptr && ticket->turn;
  // The driver holds locks here that the thread with the turn may want.
  const FairMutex::Lock turn = has_turn ? nullptr : turns_.take(patience_with_work);
  if (!has_turn && !turn) {
    patches_are_stale_ = true;
    return;
  }
  ContextCounters* station = station_of(&context);
  if (station == nullptr) return;
  if (launch_.station == station) end_launch(Counts::State::failed);
  if (mode_.meter() == station->meter.get()) {
    mode_.trace();
  } else if (station->was_instrumented) {
    patches_are_stale_ = true;
  }
  station->meter->abandon_hardware();
  stations_.erase(&context);
}

LaunchSerializer::LaunchGuard LaunchSerializer::enter(const Call& call, Kernel* kernel) {
  LaunchGuard ticket;
  const bool is_copy = is_transfer(call.kind);
  if (call.kind == CallKind::end_capture) return ticket;
  // A counted kernel may be waiting for this copy, and the runtime releases its context at exit.
  const bool may_wait = !is_copy && call.kind != CallKind::release;
  FairMutex::Lock turn = may_wait ? turns_.take() : take_turn_unless_stuck();
  if (!turn) {
    if (is_copy && copies_disturb_) intruded_ = true;
    return ticket;
  }

  if (kernel != nullptr) {
    ContextCounters* station = station_of(call.context);
    std::optional<Uncounted> reason = reason_not_to_count(call, *kernel, station);
    if (!reason) reason = wait_until_alone(*station, kernel->impatient);
    if (!reason && begin_counting(*station, *kernel, ticket)) {
      if (station->meter->instruments()) {
        station->was_instrumented = true;
        last_instrumented_ = call.context;
      }
      ticket.turn = std::move(turn);
      return ticket;
    }
    ticket.uncounted = reason.value_or(Uncounted::error);
  }
  if (is_copy) {
    if (copies_disturb_ && !finish_launch(patience_with_work, false)) intruded_ = true;
  } else if (may_end_context(call.kind) && count_to_the_end(call)) {
    ticket.turn = std::move(turn);
  } else {
    resume_tracing(may_wait ? std::nullopt : std::optional(patience_with_work));
  }
  if (call.kind == CallKind::end_context) {
    const FairMutex::Lock no_flush = flushes_.take();
    for (auto& [context, station] : stations_) station.meter->release_hardware();
  }
  let_pass(call, kernel, ticket);
  return ticket;
}

LaunchSerializer::InFlightCall LaunchSerializer::enter_for_code() {
  // The wait has a limit, as the caller may hold the dynamic loader's lock, which CUPTI needs to start
  // counting.
  const FairMutex::Lock turn = turns_.take(is_stuck() ? Duration{} : patience_with_work);
  ++passing_;
  return InFlightCall(&passing_);
}

std::shared_ptr<Counts> LaunchSerializer::leave(LaunchGuard& ticket, CallKind kind, CallResult result) {
  if (kind == CallKind::begin_capture && result != CallResult::succeeded) --captures_;
  if (kind == CallKind::end_capture &&
      (result == CallResult::succeeded || result == CallResult::capture_abandoned) && captures_ > 0)
    --captures_;
  if (!ticket.turn || kind != CallKind::kernel) return nullptr;

  std::shared_ptr<Counts> counts = launch_.counts;
  ContextCounters& station = *launch_.station;
  try {
    station.meter->after_launch();
    if (result == CallResult::succeeded) {
      station.fence.place();
      finish_launch(patience_in_launch, true);
      return counts;
    }
    station.meter->discard();
  } catch (const GpuError& error) {
    give_up(station, error);
  }
  end_launch(Counts::State::failed);
  return counts;
}

void LaunchSerializer::poll() {
  if (running_ == nullptr) return;
  if (const FairMutex::Lock turn = turns_.take(Duration{})) finish_launch(Duration{}, false);
}

void LaunchSerializer::watch(Time now) {
  const Kernel* kernel = running_;
  if (kernel == nullptr || now - running_since_.load() < suspect_after) return;
  messages_.say(concat("the counted kernel ", printable(demangle(kernel->name), 300), " has run for over ",
                       whole_seconds(suspect_after),
                       " s, and no other kernel can start beside it. If it waits for one, or for this launch "
                       "to return, the job is deadlocked: "
                       "the config line '",
                       line_that_skips(kernel->name), "' leaves it uncounted"));
}

bool LaunchSerializer::close() {
  closed_ = true;
  const FairMutex::Lock turn = turns_.take(patience_in_launch);
  return turn && resume_tracing(Duration{});
}

bool LaunchSerializer::is_stuck() const {
  return running_ != nullptr && Clock::now() - running_since_.load() >= patience_with_work;
}

FairMutex::Lock LaunchSerializer::take_turn_unless_stuck() {
  for (;;) {
    FairMutex::Lock turn = turns_.take(patience_with_work);
    if (turn || is_stuck()) return turn;
  }
}

LaunchSerializer::ContextCounters* LaunchSerializer::station_of(const Context* context) {
  const auto found = stations_.find(context);
  return found != stations_.end() ? &found->second : nullptr;
}

std::optional<Uncounted> LaunchSerializer::reason_not_to_count(const Call& call, Kernel& kernel,
                                                               ContextCounters* station) {
  if (!kernel.selection) kernel.selection = select_kernel(kernel.name, settings_.config);
  if (kernel.selection->excluded) return kernel.selection->excluded;
  if (station == nullptr || station->broken || mode_.tracing_is_lost()) return Uncounted::error;
  if (call.muted || !call.context->takes_rows) return Uncounted::filtered;
  if (patches_are_stale_ && station->meter->instruments()) {
    if (!std::exchange(staleness_said_, true)) announce_stale_patches(messages_);
    return Uncounted::error;
  }
  if (closed_) return Uncounted::not_alone;
  if (captures_ > 0) return Uncounted::capture;
  const Time now = Clock::now();
  if (!sampler_.wants(kernel.history, now)) return Uncounted::sampling;
  if (allowance_.allows(kernel.patches, mode_.switches_for(*station->meter), now - start_))
    return std::nullopt;
  if (settings_.config.counter_budget_percent) return Uncounted::sampling;
  if (!std::exchange(allowance_said_, true)) announce_no_memory(settings_, messages_);
  return Uncounted::memory;
}

std::optional<Uncounted> LaunchSerializer::wait_until_alone(ContextCounters& station, bool& impatient) {
  finish_launch(std::nullopt, false);
  if (station.broken) return Uncounted::error;
  if (station.idle_since_passage == passages_ && passing_ == 0) return std::nullopt;
  const bool patient = !station.behind_waiter && !impatient;
  const auto wait = [&](auto condition) {
    return patient ? wait_for(condition, patience_with_work, &progress_) : wait_for(condition, no_patience);
  };
  try {
    // An open fence is one that an earlier launch has waited for in vain.
    if (!station.fence.passed() || (!patient && !ContextEvent::can_poll())) return Uncounted::not_alone;
    if (wait([this] { return passing_ == 0; })) {
      if (station.idle_since_passage == passages_) return std::nullopt;
      station.fence.place();
      if (wait([&] { return station.fence.passed(); })) {
        station.idle_since_passage = passages_;
        station.behind_waiter = false;
        return std::nullopt;
      }
    }
  } catch (const GpuError& error) {
    give_up(station, error);
    return Uncounted::error;
  }
  impatient = impatient || patient;
  return Uncounted::not_alone;
}

// CUPTI forgets a context's instrumented code only if the context ends while SASS metrics are on. Otherwise
// it hands that code to the next context, whose first counted kernel faults.
bool LaunchSerializer::count_to_the_end(const Call& call) {
  ContextCounters* station = station_of(call.context != nullptr ? call.context : last_instrumented_);
  if (station == nullptr || !station->was_instrumented || station->broken) return false;
  if (closed_ || patches_are_stale_ || captures_ > 0 || mode_.tracing_is_lost()) return false;
  // A release seldom ends the context, and then it must not wait for the context's work.
  bool impatient = call.kind == CallKind::release;
  if ((impatient && !finish_launch(patience_with_work, false)) || wait_until_alone(*station, impatient))
    return false;
  try {
    const FairMutex::Lock no_flush = flushes_.take();
    mode_.count(*station->meter);
  } catch (const GpuError& error) {
    give_up(*station, error);
    return false;
  }
  return true;
}

bool LaunchSerializer::begin_counting(ContextCounters& station, Kernel& kernel, LaunchGuard& ticket) {
  FairMutex::Lock no_flush = flushes_.take();
  const Time began = Clock::now();
  auto counts = std::make_shared<Counts>();
  try {
    mode_.count(*station.meter);
    station.meter->before_launch();
  } catch (const GpuError& error) {
    give_up(station, error);
    return false;
  }
  launch_ = {&station, &kernel, std::move(counts), began};
  flush_escort_.counted_launch_begins();
  intruded_ = false;
  running_since_ = began;
  running_ = &kernel;
  ticket.no_flush = std::move(no_flush);
  return true;
}

void LaunchSerializer::let_pass(const Call& call, const Kernel* kernel, LaunchGuard& ticket) {
  if (call.kind == CallKind::begin_capture) ++captures_;
  const bool communicates = kernel != nullptr && kernel->selection && kernel->selection->communicates;
  graphs_may_communicate_ = graphs_may_communicate_ || communicates;
  const bool may_wait_for_outside = communicates || call.kind == CallKind::stream_wait ||
                                    (call.kind == CallKind::graph && graphs_may_communicate_);
  if (ContextCounters* station = may_wait_for_outside ? station_of(call.context) : nullptr)
    station->behind_waiter = true;
  // Where the counters could not be switched off, every launch still deadlocks with a flush.
  if (mode_.tracing_is_lost() && (kernel != nullptr || call.kind == CallKind::graph)) {
    ticket.no_flush = flushes_.take();
  }
  if (copies_disturb_ || !is_transfer(call.kind)) ++passages_;
  ++passing_;
  ticket.passing.reset(&passing_);
}

bool LaunchSerializer::finish_launch(std::optional<Duration> patience, bool has_flush_turn) {
  if (launch_.station == nullptr) return true;
  ContextCounters& station = *launch_.station;
  try {
    if (!wait_for([&] { return station.fence.passed() && passing_ == 0; }, patience)) return false;
    const FairMutex::Lock no_flush = has_flush_turn ? nullptr : flushes_.take();
    launch_.counts->measurement = station.meter->collect(settings_.config.source_lines);
    LaunchSampler::counted(launch_.kernel->history);
    if (const std::optional<std::size_t> records = station.meter->sass_records()) {
      allowance_.counted(launch_.kernel->patches, mode_.switches_for(*station.meter), *records);
    }
    end_launch(intruded_ ? Counts::State::disturbed : Counts::State::ready);
  } catch (const GpuError& error) {
    give_up(station, error);
    end_launch(Counts::State::failed);
  }
  return true;
}

void LaunchSerializer::end_launch(Counts::State state) {
  launch_.counts->state = state;
  running_ = nullptr;
  flush_escort_.counted_launch_ends(Clock::now());
  last_counted_ = launch_.kernel;
  charge(&launch_.kernel->history, launch_.began);
  launch_ = {};
}

bool LaunchSerializer::resume_tracing(std::optional<Duration> patience) {
  if (mode_.meter() == nullptr) return true;
  if (!finish_launch(patience, false)) return false;
  wait_for([this] { return passing_ == 0; }, patience.value_or(patience_with_work));
  const FairMutex::Lock no_flush = flushes_.take();
  const Time began = Clock::now();
  mode_.trace();
  charge(last_counted_ != nullptr ? &last_counted_->history : nullptr, began);
  return true;
}

void LaunchSerializer::give_up(ContextCounters& station, const GpuError& error) {
  station.broken = true;
  messages_.say(concat("counting ends here and timings go on: ", error.what()));
}

void LaunchSerializer::charge(LaunchSampler::History* kernel, Time since) {
  sampler_.charge(kernel, Clock::now() - since + flush_escort_.take_cost());
  time_spent_.store(sampler_.spent(), std::memory_order_relaxed);
}

}  // namespace cuprofile
