#include "shim/support/fair_mutex.hpp"

namespace cuprofile {

FairMutex::Lock FairMutex::lock(std::optional<Duration> timeout) {
  std::unique_lock guard(mutex_);
  if (locked_ || !waiting_.empty()) {
    const std::uint64_t arrival = waiting_.emplace_back(++arrivals_);
    const auto is_next = [&] { return !locked_ && waiting_.front() == arrival; };
    if (!timeout) changed_.wait(guard, is_next);
    const bool granted = !timeout || changed_.wait_for(guard, *timeout, is_next);
    std::erase(waiting_, arrival);
    if (!granted) return nullptr;
  }
  locked_ = true;
  return Lock(this);
}

bool FairMutex::has_waiters() {
  const std::lock_guard guard(mutex_);
  return !waiting_.empty();
}

void FairMutex::unlock() {
  const std::lock_guard guard(mutex_);
  locked_ = false;
  if (!waiting_.empty()) changed_.notify_all();
}

}  // namespace cuprofile
