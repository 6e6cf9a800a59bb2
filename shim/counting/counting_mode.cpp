#include "shim/counting/counting_mode.hpp"

#include <utility>
#include "common/support/text.hpp"
#include "shim/cupti/current_context.hpp"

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
    release_hardware();
    if (hardware_refusal_) throw GpuError(*hardware_refusal_);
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
  if (!failure) return stop_counting();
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

bool CountingMode::context_ending(ContextCounters& counters) {
  if (hardware_owner_ == &counters) hardware_owner_ = nullptr;
  const bool is_counting = counting_ == &counters;
  if (is_counting) {
    try_thrice([&] {
      counters.session->switch_off();
      tracer_.record_concurrently(counters.context.handle);
    });
    stop_counting();
  }
  tracer_.forget(counters.context.handle);
  return is_counting || !counters.instruments || counters.switches == 0;
}

void CountingMode::stop_counting() {
  std::exchange(counting_, nullptr)->is_counting = false;
  flush_lock_.context_stops_counting();
}

}  // namespace cuprofile
