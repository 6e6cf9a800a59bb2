#include "shim/support/fair_mutex.hpp"

namespace cuprofile {

FairMutex::Lock FairMutex::take(std::optional<Duration> patience) {
  std::unique_lock lock(mutex_);
  if (taken_ || !waiting_.empty()) {
    const std::uint64_t ticket = waiting_.emplace_back(++tickets_);
    const auto is_up = [&] { return !taken_ && waiting_.front() == ticket; };
    if (!patience) changed_.wait(lock, is_up);
    const bool granted = !patience || changed_.wait_for(lock, *patience, is_up);
    std::erase(waiting_, ticket);
    if (!granted) return nullptr;
  }
  taken_ = true;
  return Lock(this);
}

void FairMutex::end_turn() {
  const std::lock_guard lock(mutex_);
  taken_ = false;
  if (!waiting_.empty()) changed_.notify_all();
}

}  // namespace cuprofile
