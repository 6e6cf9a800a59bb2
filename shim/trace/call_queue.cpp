#include "shim/trace/call_queue.hpp"

#include <algorithm>

namespace cuprofile {
namespace {

/// More than a second of the fastest launching.
constexpr std::size_t lane_capacity = std::size_t{1} << 18;

}  // namespace

void CallQueue::Lane::begin(const Call& call) {
  context_.store(call.context, std::memory_order_release);
  kernel_.store(call.muted ? nullptr : call.kernel, std::memory_order_release);
  began_.store(call.start, std::memory_order_release);
}

void CallQueue::Lane::end(Call&& call) {
  {
    const std::lock_guard lock(mutex_);
    if (calls_.size() < lane_capacity || !gives_work(call.kind)) {
      if (calls_.size() < 2 * lane_capacity) calls_.push_back(std::move(call));
      // The writer's core had this memory last, and unlocking would wait for it at the next launch.
      if (calls_.size() + 2 < calls_.capacity()) __builtin_prefetch(calls_.data() + calls_.size() + 2, 1);
    } else if (call.context != nullptr && !call.muted) {
      call.context->calls_not_queued.add(call.kind == CallKind::kernel);
    }
  }
  end_without_work();
}

std::shared_ptr<CallQueue::Lane> CallQueue::new_lane() {
  const std::lock_guard lock(mutex_);
  ++lanes_made_;
  return lanes_.emplace_back(std::make_shared<Lane>());
}

Time CallQueue::drain(std::vector<Call>& calls) {
  const std::lock_guard lock(mutex_);
  Time complete_before = Time::max();
  std::erase_if(lanes_, [&](const std::shared_ptr<Lane>& lane) {
    const bool abandoned = lane.use_count() == 1;
    // In this order, a call is seen in progress, or returned, or both.
    complete_before = std::min(complete_before, lane->began_.load(std::memory_order_acquire));
    {
      const std::lock_guard lane_lock(lane->mutex_);
      if (!lane->calls_.empty()) lane->calls_.swap(spare_);
    }
    if (calls.empty()) calls.swap(spare_);
    calls.insert(calls.end(), std::make_move_iterator(spare_.begin()), std::make_move_iterator(spare_.end()));
    spare_.clear();
    return abandoned;
  });
  return complete_before;
}

bool CallQueue::has_call_in_progress() {
  const std::lock_guard lock(mutex_);
  return std::any_of(lanes_.begin(), lanes_.end(),
                     [](const auto& lane) { return lane->began_.load() != Time::max(); });
}

std::vector<Call> CallQueue::launches_in_progress() {
  const std::lock_guard lock(mutex_);
  std::vector<Call> launches;
  for (const std::shared_ptr<Lane>& lane : lanes_) {
    Call call{.kind = CallKind::kernel, .start = lane->began_};
    call.context = lane->context_;
    call.kernel = lane->kernel_;
    if (call.start != Time::max() && call.kernel != nullptr) launches.push_back(call);
  }
  return launches;
}

}  // namespace cuprofile
