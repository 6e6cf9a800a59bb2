#include "shim/counting/launch_sampler.hpp"

#include <algorithm>

namespace cuprofile {

void LaunchSampler::add(History& kernel) {
  const std::lock_guard lock(mutex_);
  kernels_.push_back(&kernel);
}

void LaunchSampler::remove(History& kernel) {
  const std::lock_guard lock(mutex_);
  std::erase(kernels_, &kernel);
}

bool LaunchSampler::claim(History& kernel) {
  const bool is_its_turn =
      every_ == 1 || kernel.launches.fetch_add(1, std::memory_order_relaxed) % every_ == 0;
  const bool is_due = kernel.is_due.load(std::memory_order_relaxed);
  if (!is_its_turn && !is_due) return false;
  if (fits_budget(kernel)) return kernel.is_due.exchange(false) || is_its_turn;
  if (!is_due) kernel.is_due = true;
  if (!kernel.is_waiting.load(std::memory_order_relaxed)) kernel.is_waiting = true;
  kernel.refusals.fetch_add(1, std::memory_order_relaxed);
  return false;
}

bool LaunchSampler::fits_budget(const History& kernel) const {
  if (!budget_percent_ || kernel.is_exempt) return true;
  const Duration::rep cost = kernel.last_cost;
  return spent_ + cost <= allowed_ && kernel.spent + cost <= limit_per_kernel_;
}

void LaunchSampler::attempt(History& kernel) {
  kernel.is_exempt = kernel.is_waiting = false;
  kernel.last_cost = 0;
}

void LaunchSampler::charge(History* kernel, Duration cost) {
  spent_ += cost.count();
  if (kernel == nullptr) return;
  kernel->spent += cost.count();
  kernel->last_cost += cost.count();
}

void LaunchSampler::charge_drain(Duration wait) {
  spent_ += wait.count();
  last_drain_ = wait.count();
  allowed_ += kept_for_drain_.exchange(0);
}

void LaunchSampler::share_out(Time now) {
  if (!budget_percent_) return;
  const Duration::rep accrued =
      std::chrono::duration_cast<Duration>((now - start_) * (*budget_percent_ / 100)).count();
  // No more than half, or one long drain at the start would put off all counting.
  const Duration::rep kept = std::min(last_drain_.load(), accrued / 2);

  struct Demand {
    Duration::rep spent;
    Duration::rep wanted;
  };
  std::vector<Demand> demands;
  {
    const std::lock_guard lock(mutex_);
    for (History* kernel : kernels_) {
      // It can use no more than its refused launches would cost. One that is launched no more keeps one
      // launch's.
      const std::uint64_t launches =
          std::max<std::uint64_t>(kernel->refusals.exchange(0), kernel->is_waiting ? 1 : 0);
      if (launches > 0)
        demands.push_back({kernel->spent, kernel->last_cost * static_cast<Duration::rep>(launches)});
    }
  }
  const Duration::rep left = accrued - kept - spent_;
  const auto fits = [&](Duration::rep limit) {
    Duration::rep total = 0;
    for (const Demand& demand : demands)
      total += std::clamp<Duration::rep>(limit - demand.spent, 0, demand.wanted);
    return total <= left;
  };
  Duration::rep low = 0;
  for (Duration::rep high = accrued; Duration(high - low) > 1us;) {
    const Duration::rep middle = low + (high - low) / 2;
    (fits(middle) ? low : high) = middle;
  }
  limit_per_kernel_ = low;
  kept_for_drain_ = kept;
  allowed_ = accrued - kept;
}

}  // namespace cuprofile
