#include "shim/trace/call_table.hpp"

#include <algorithm>

namespace cuprofile {
namespace {

constexpr std::size_t most_recent = 600'000;
constexpr std::size_t most_overdue = 50'000;
constexpr std::size_t most_answered = 20'000;
constexpr std::size_t most_toggles = 10'000;
constexpr Duration answers_end_after = 2s;

}  // namespace

std::uint64_t CallTable::id_of(std::uint32_t correlation) {
  if (newest_id_ == 0) newest_id_ = (std::uint64_t{1} << 32) + correlation;
  const auto distance = static_cast<std::int32_t>(correlation - static_cast<std::uint32_t>(newest_id_));
  const std::uint64_t id = newest_id_ + static_cast<std::uint64_t>(std::int64_t{distance});
  newest_id_ = std::max(newest_id_, id);
  return id;
}

void CallTable::add(std::vector<Call>& calls) {
  const auto old_size = static_cast<std::ptrdiff_t>(recent_.size());
  bool in_order = true;
  for (Call& call : calls) {
    const std::uint64_t id = id_of(call.correlation);
    if (!gives_work(call.kind)) {
      muted_from_[id] = call.kind == CallKind::profiler_stop;
      continue;
    }
    owed_.add(call, 1);
    in_order = in_order && (recent_.empty() || recent_.back().id < id);
    recent_.emplace_back(id, std::move(call));
  }
  calls.clear();
  if (!in_order) {
    const auto by_id = [](const Entry& a, const Entry& b) { return a.id < b.id; };
    std::stable_sort(recent_.begin() + old_size, recent_.end(), by_id);
    std::inplace_merge(recent_.begin(), recent_.begin() + old_size, recent_.end(), by_id);
  }
}

CallTable::Entry* CallTable::find(std::uint64_t id) {
  for (const std::size_t guess : {last_found_ + 1, last_found_}) {
    if (guess >= passed_ && guess < recent_.size() && recent_[guess].id == id)
      return &recent_[last_found_ = guess];
  }
  const auto found = std::partition_point(recent_.begin() + static_cast<std::ptrdiff_t>(passed_),
                                          recent_.end(), [id](const Entry& entry) { return entry.id < id; });
  if (found != recent_.end() && found->id == id) {
    last_found_ = static_cast<std::size_t>(found - recent_.begin());
    return &*found;
  }
  if (auto late = overdue_.extract(id)) return &answered_.insert(std::move(late)).position->second;
  const auto again = answered_.find(id);
  return again != answered_.end() ? &again->second : nullptr;
}

CallTable::Entry* CallTable::answer(std::uint64_t id, Time now) {
  Entry* entry = find(id);
  if (entry == nullptr) return nullptr;
  if (!entry->answered) owed_.add(entry->call, -1);
  entry->answered = true;
  entry->last_answer = now;
  newest_answered_ = std::max(newest_answered_, id);
  return entry;
}

Time CallTable::awaited_since() {
  for (; passed_ < recent_.size(); ++passed_) {
    Entry& oldest = recent_[passed_];
    if (!oldest.answered) {
      if (oldest.id > given_up_ && recent_.size() - passed_ <= most_recent) return oldest.call.start;
      if (overdue_.size() < most_overdue) overdue_.emplace(oldest.id, std::move(oldest));
    } else if (oldest.call.kind != CallKind::kernel) {
      answered_.emplace_hint(answered_.end(), oldest.id, std::move(oldest));
    }
  }
  return Time::max();
}

void CallTable::settle(Time now) {
  owed_.apply();
  recent_.erase(recent_.begin(), recent_.begin() + static_cast<std::ptrdiff_t>(std::exchange(passed_, 0)));
  while (answered_.size() > most_answered) answered_.erase(answered_.begin());
  // All nodes of a graph share one id, and nothing tells how many there are. CUPTI completes records in
  // order, so the graph is over once later work has come.
  std::erase_if(answered_, [&](const auto& entry) {
    return entry.first < newest_answered_ && now - entry.second.last_answer > answers_end_after;
  });
  for (; muted_from_.size() > most_toggles; muted_from_.erase(muted_from_.begin())) {
    muted_before_toggles_ = muted_from_.begin()->second;
  }
}

void CallTable::release_ranges() {
  for (Entry& entry : recent_) entry.call.ranges.reset();
  for (auto* entries : {&overdue_, &answered_}) {
    for (auto& [id, entry] : *entries) entry.call.ranges.reset();
  }
}

bool CallTable::was_muted(std::uint64_t id) const {
  const auto next = muted_from_.upper_bound(id);
  return next == muted_from_.begin() ? muted_before_toggles_ : std::prev(next)->second;
}

const Call* CallTable::oldest_unanswered(const Context& context) const {
  const auto fits = [&context](const Entry& entry) {
    const Call& call = entry.call;
    // A launch whose record was reported lost is unanswered too, and is owed no longer.
    const bool is_owed = call.kind == CallKind::kernel
                             ? context.owed.kernels > 0
                             : call.kind == CallKind::graph && context.owed.others > 0;
    return !entry.answered && call.context == &context && !call.muted && is_owed;
  };
  for (const auto& [id, entry] : overdue_) {
    if (entry.call.kind == CallKind::kernel && fits(entry)) return &entry.call;
  }
  const auto found = std::find_if(recent_.begin(), recent_.end(), fits);
  return found != recent_.end() ? &found->call : nullptr;
}

}  // namespace cuprofile
