#include "shim/counting/counting_mode.hpp"

#include <utility>

#include "common/support/text.hpp"
#include "shim/cupti/current_context.hpp"
#include "shim/cupti/profiler_lease.hpp"

namespace cuprofile {
namespace {

/// A call can fail only to hand over an earlier error. The result is the last failure.
template <class Work>
std::optional<std::string> try_thrice(Work work) {
  for (int attempt = 1;; ++attempt) {
    try {
      work();
      return std::nullopt;
    } catch (const GpuError& error) {
      if (attempt == 3) return error.what();
    }
  }
}

}  // namespace

void CountingMode::count(ContextCounters& counters, const LaunchSite* site) {
  if (counting_ != &counters) trace();
  if (site != nullptr && counters.session->plan().uses_hardware() && hardware_owner_ != &counters) {
    if (const std::optional<std::string> refusal = offer_hardware()) throw GpuError(*refusal);
    hardware_owner_ = &counters;
    counters.session->reserve_hardware();
  }
  if (tracer_.has_stopped()) throw GpuError("CUPTI records no more");
  if (!counters.needs_switch_for(site)) return;
  if (std::exchange(counting_, &counters) == nullptr) flush_lock_.context_starts_counting();
  counters.is_counting = true;
  counters.caller_of_device_functions = nullptr;
  ++counters.switches;
  counters.session->switch_off();
  tracer_.record_serially(counters.context.handle);
  counters.session->switch_on();
}

void CountingMode::trace() {
  switch_off();
  if (holds_broken_hardware()) release_hardware();
}

void CountingMode::switch_off() {
  if (counting_ == nullptr) return;
  const std::optional<std::string> failure = try_thrice([this] {
    const CurrentContext current(counting_->context.handle);
    counting_->session->switch_off();
    tracer_.record_concurrently(counting_->context.handle);
  });
  if (!failure) {
    counting_->session->rest();
    return stop_counting();
  }
  // SASS metrics may still be on, so for the flush lock the context goes on counting.
  tracer_.stop();
  counting_ = nullptr;
  messages_.say(concat("the log ends here, as CUPTI cannot go back from counting to timing: ", *failure));
}

void CountingMode::release_hardware() {
  switch_off();
  ContextCounters* const owner = std::exchange(hardware_owner_, nullptr);
  if (owner == nullptr) return;
  hardware_refusal_ = try_thrice([owner] {
    const CurrentContext current(owner->context.handle);
    owner->session->release_hardware();
  });
}

void CountingMode::unset_sass_metrics(ContextCounters& counters) {
  // The profiler stays initialized from before the one to after the other.
  std::optional<ProfilerLease> lease;
  try_thrice([&] { lease.emplace(cupti_); });
  switch_off();
  try_thrice([&] {
    const CurrentContext current(counters.context.handle);
    counters.session->unset_sass_metrics();
  });
}

std::optional<std::string> CountingMode::offer_hardware() {
  // Once SASS metrics have been on in a context, a range profiler that is enabled there afresh fails, and
  // crashes at exit.
  if (hardware_owner_ != nullptr && hardware_owner_->instruments)
    return "another context of this process has this GPU's hardware counters";
  if (hardware_owner_ != nullptr) release_hardware();
  return hardware_refusal_;
}

bool CountingMode::context_ending(ContextCounters& counters) {
  const bool was_instrumenting = counters.session && counters.session->is_instrumenting();
  if (counting_ == &counters) {
    try_thrice([&] { counters.session->switch_off(); });
    stop_counting();
  }
  // Left alone, the range profiler would outlive its context, and no other could have the counters. The
  // context is not pushed for it: here that makes CUPTI crash the next context, or the exit.
  if (hardware_owner_ == &counters) {
    hardware_owner_ = nullptr;
    hardware_refusal_ = try_thrice([&] { counters.session->release_hardware(); });
  }
  tracer_.forget(counters.context.handle);
  return was_instrumenting || !counters.instruments || counters.switches == 0;
}

void CountingMode::stop_counting() {
  std::exchange(counting_, nullptr)->is_counting = false;
  flush_lock_.context_stops_counting();
}

}  // namespace cuprofile
