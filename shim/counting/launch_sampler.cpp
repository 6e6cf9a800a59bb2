#include "shim/counting/launch_sampler.hpp"

#include <algorithm>

namespace cuprofile {
namespace {

/// The level rises in steps, so counted launches come in short runs that share one switch of mode.
constexpr Duration levelling_period = 50ms;

}  // namespace

bool LaunchSampler::wants(History& kernel, Time now) {
  if (kernel.launches == 0) kernels_.push_back(&kernel);
  if (kernel.launches++ % every_ == 0) kernel.due = true;
  if (!kernel.due || kernel.counted == 0 || !budget_percent_) return kernel.due;

  const auto allowed = std::chrono::duration_cast<Duration>((now - start_) * (*budget_percent_ / 100));
  if (now >= next_levelling_) {
    set_level(allowed);
    next_levelling_ = now + levelling_period;
  }
  if (spent_ + kernel.last_cost <= allowed && kernel.spent + kernel.last_cost <= level_) return true;
  kernel.hungry = true;
  ++kernel.refusals;
  return false;
}

void LaunchSampler::counted(History& kernel) {
  ++kernel.counted;
  kernel.due = kernel.hungry = false;
  kernel.last_cost = {};
}

void LaunchSampler::charge(History* kernel, Duration cost) {
  spent_ += cost;
  if (kernel == nullptr) return;
  kernel->spent += cost;
  kernel->last_cost += cost;
}

void LaunchSampler::set_level(Duration allowed) {
  // A kernel can use no more than its refused launches would cost. One that has gone quiet keeps one
  // launch's.
  const auto total_at = [this](Duration level) {
    Duration total = spent_;
    for (const History* kernel : kernels_) {
      const auto launches =
          static_cast<Duration::rep>(std::max<std::uint64_t>(kernel->refusals, kernel->hungry));
      total += std::clamp(level - kernel->spent, Duration{}, kernel->last_cost * launches);
    }
    return total;
  };
  Duration low{};
  for (Duration high = allowed; high - low > 1us;) {
    const Duration middle = low + (high - low) / 2;
    (total_at(middle) <= allowed ? low : high) = middle;
  }
  level_ = low;
  for (History* kernel : kernels_) kernel->refusals = 0;
}

}  // namespace cuprofile
