#include "shim/cupti/active_calls.hpp"

#include <algorithm>
#include <bit>

#include "shim/support/per_thread.hpp"
#include "shim/support/time_limits.hpp"
#include "shim/support/wait.hpp"

namespace cuprofile {

ActiveCalls::InFlightCall ActiveCalls::enter(Kinds kind, unsigned gpu) {
  std::shared_ptr<Slot>& slot = PerThread<ThreadSlot>::get().slot;
  if (!slot) {
    const std::lock_guard lock(mutex_);
    std::erase_if(slots_, [](const auto& of_thread) { return of_thread.use_count() == 1; });
    slot = slots_.emplace_back(std::make_shared<Slot>());
  }
  const Kinds outer = slot->kinds.load(std::memory_order_relaxed);
  slot->gpu.store(outer == 0 ? gpu : any_gpu, std::memory_order_relaxed);
  // `bar` writes and then reads in the opposite order, so at least one of the two sees the other.
  slot->kinds = outer | kind;
  if ((barred_ & kind & ~outer) != 0) {
    slot->kinds = outer;
    std::unique_lock lock(mutex_);
    int& waiters = waiters_[std::countr_zero(kind)];
    ++waiters;
    for (Time deadline;
         (barred_ & kind) != 0 && Clock::now() < (deadline = last_bar_ + time_limits().barred_call);)
      changed_.wait_until(lock, deadline);
    slot->kinds = outer | kind;
    --waiters;
    changed_.notify_all();
  }
  return {slot.get(), {outer}};
}

ActiveCalls::Bar ActiveCalls::bar(Kinds kinds, Duration timeout) {
  {
    std::unique_lock lock(mutex_);
    // Those that waited for the last bar go first, or a thread that counts launch after launch would starve
    // them.
    changed_.wait_for(lock, timeout, [this] {
      return std::equal(waiters_.begin(), waiters_.end(), bars_.begin(),
                        [](int waiters, int bars) { return waiters == 0 || bars > 0; });
    });
    change_bars(kinds, 1);
    last_bar_ = Clock::now();
  }
  Bar bar(this, {kinds});
  if (!wait_for([&] { return !any(kinds); }, timeout)) return nullptr;
  const std::lock_guard lock(mutex_);
  last_bar_ = Clock::now();
  return bar;
}

bool ActiveCalls::any(Kinds kinds, unsigned gpu) {
  const ThreadSlot* own = PerThread<ThreadSlot>::find();
  const std::lock_guard lock(mutex_);
  return std::any_of(slots_.begin(), slots_.end(), [&](const std::shared_ptr<Slot>& slot) {
    if ((slot->kinds & kinds) == 0 || (own != nullptr && own->slot == slot)) return false;
    const unsigned its_gpu = slot->gpu;
    return gpu == any_gpu || its_gpu == any_gpu || its_gpu == gpu;
  });
}

void ActiveCalls::lift(Kinds kinds) {
  const std::lock_guard lock(mutex_);
  change_bars(kinds, -1);
  changed_.notify_all();
}

void ActiveCalls::change_bars(Kinds kinds, int change) {
  Kinds barred = 0;
  for (std::size_t bit = 0; bit < kind_count; ++bit) {
    if ((kinds >> bit & 1) != 0) bars_[bit] += change;
    if (bars_[bit] > 0) barred |= 1U << bit;
  }
  barred_ = barred;
}

}  // namespace cuprofile
