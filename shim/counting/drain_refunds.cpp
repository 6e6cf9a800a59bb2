#include "shim/counting/drain_refunds.hpp"

#include <algorithm>

namespace cuprofile {
namespace {

/// A GPU that has had work for so long after a wait shows that the host has its lead back.
constexpr Duration lead_regained_after = 500ms;
constexpr std::size_t most_synchronizes = 100'000;

}  // namespace

void DrainRefunds::synchronized(Time began) {
  if (!awaits_synchronize_.load(std::memory_order_relaxed) || !awaits_synchronize_.exchange(false)) return;
  const std::lock_guard lock(mutex_);
  if (synchronizes_.size() < most_synchronizes) synchronizes_.push_back(began);
  has_synchronizes_ = true;
}

void DrainRefunds::Gpu::idles_until(Time time) {
  Duration idle = std::max(time, busy_until) - busy_until;
  busy_until += idle;
  const auto take_from = [&idle](Duration& amount) {
    const Duration part = std::min(idle, amount);
    idle -= part;
    amount -= part;
  };
  take_from(idle_paid);
  for (; idle > Duration{} && !waits.empty(); waits.pop_front()) {
    take_from(waits.front().open);
    if (waits.front().open > Duration{}) break;
  }
}

Duration DrainRefunds::Gpu::settle(Time ended_before) {
  Duration refund{};
  for (; !waits.empty() && waits.front().ended < ended_before; waits.pop_front())
    refund += waits.front().open;
  if (waits.empty()) idle_paid = {};
  return refund;
}

Duration DrainRefunds::add(const Work& work, bool instrumented, Time origin) {
  const Call& call = work.call;
  const Time start = origin + Duration(work.record.start_ns);
  const Time end = origin + Duration(work.record.end_ns);
  Gpu& gpu = gpus_[work.record.device];
  Duration refund{};
  if (work.is_first_row) {
    refund = settle_by_synchronizes(call.start);
    const Duration own = own_time(work, instrumented, end - start);
    const bool is_counted = call.counts && call.counts->state != Counts::State::pending;
    gpu.idle_paid += call.held_us * 1us;
    if (is_counted) gpu.idle_paid += std::max(call.counts->cost - (end - start), Duration{});
    // Only until the call was made: from then on the GPU is not waiting for the host.
    gpu.idles_until(std::min(start, call.end));
    refund += gpu.settle(call.start - lead_regained_after);
    const Duration waited =
        call.drain_us * 1us + (is_counted ? std::min(own, call.counts->cost) : Duration{});
    if (waited > Duration{}) gpu.waits.push_back({call.start, waited});
  }
  gpu.busy_until = std::max(gpu.busy_until, end);
  return refund;
}

Duration DrainRefunds::finish() { return settle_by_synchronizes(Time::max()); }

Duration DrainRefunds::settle_by_synchronizes(Time next_call) {
  if (!has_synchronizes_.load(std::memory_order_relaxed)) return {};
  const std::lock_guard lock(mutex_);
  Duration refund{};
  for (; !synchronizes_.empty() && synchronizes_.front() < next_call; synchronizes_.pop_front()) {
    for (auto& [index, gpu] : gpus_) {
      // If the GPU is still busy, the host has waited for only a part of its work.
      if (gpu.busy_until > next_call) continue;
      gpu.idles_until(synchronizes_.front());
      refund += gpu.settle(Time::max());
    }
  }
  has_synchronizes_ = !synchronizes_.empty();
  return refund;
}

// An instrumented kernel's is known only from an earlier launch of the same size.
Duration DrainRefunds::own_time(const Work& work, bool instrumented, Duration time) {
  const auto* shape = std::get_if<KernelShape>(&work.record.work);
  if (shape == nullptr || work.call.kernel == nullptr) return {};
  TrueTime& known = true_times_[work.call.kernel];
  if (!instrumented) known = {shape->grid, time};
  return known.grid == shape->grid ? std::min(known.time, time) : Duration{};
}

}  // namespace cuprofile
