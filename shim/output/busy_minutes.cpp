#include "shim/output/busy_minutes.hpp"

#include <algorithm>
#include <array>

namespace cuprofile {
namespace {

constexpr std::uint64_t minute_ns = 60'000'000'000;
constexpr std::size_t most_periods = std::size_t{7} * 24 * 60;
// Rows come in launch order, and one stream can be ahead of another by the depth of the driver's queue.
constexpr std::size_t most_recent_rows = 16'384;

}  // namespace

void BusyMinutes::Period::add(const Period& more) {
  start_ns = busy_ns == 0 ? more.start_ns : std::min(start_ns, more.start_ns);
  end_ns = std::max(end_ns, more.end_ns);
  busy_ns += more.busy_ns;
}

void BusyMinutes::add(std::uint64_t start_ns, std::uint64_t end_ns, bool slowed, bool sampled) {
  start_ns = std::max(start_ns, forgotten_until_ns_);
  if (start_ns >= end_ns) return;
  const bool is_latest = recent_.empty() || recent_.back().end_ns < start_ns;
  const auto first = is_latest ? recent_.end()
                               : std::partition_point(recent_.begin(), recent_.end(),
                                                      [&](const Stretch& s) { return s.end_ns < start_ns; });
  Stretch joined{start_ns, end_ns};
  auto last = first;
  for (; last != recent_.end() && last->start_ns <= end_ns; ++last) {
    count({start_ns, last->start_ns}, slowed, sampled);
    start_ns = last->end_ns;
    joined = {std::min(joined.start_ns, last->start_ns), std::max(joined.end_ns, last->end_ns)};
  }
  count({start_ns, end_ns}, slowed, sampled);
  recent_.insert(recent_.erase(first, last), joined);

  if (recent_.size() < most_recent_rows) return;
  forgotten_until_ns_ = recent_[most_recent_rows / 2 - 1].end_ns;
  recent_.erase(recent_.begin(), recent_.begin() + most_recent_rows / 2);
}

void BusyMinutes::count(Stretch stretch, bool slowed, bool sampled) {
  while (stretch.start_ns < stretch.end_ns) {
    const Key key{stretch.start_ns / minute_ns, slowed, sampled};
    // No kernel runs for a week; a record that says so must not keep the writer busy.
    const bool is_endless = (stretch.end_ns - stretch.start_ns) / minute_ns > most_periods;
    const std::uint64_t end_ns =
        is_endless ? stretch.end_ns : std::min(stretch.end_ns, (key.minute + 1) * minute_ns);
    periods_.try_emplace(periods_.end(), key)
        ->second.add({stretch.start_ns, end_ns, end_ns - stretch.start_ns});
    stretch.start_ns = end_ns;
    if (periods_.size() > most_periods) join_old_periods();
  }
}

void BusyMinutes::join_old_periods() {
  std::array<Period*, 4> unpaired{};
  auto period = periods_.begin();
  for (std::size_t seen = 0; seen < most_periods / 2; ++seen) {
    Period*& earlier = unpaired[(period->first.slowed ? 2 : 0) + (period->first.sampled ? 1 : 0)];
    if (earlier == nullptr) {
      earlier = &(period++)->second;
      continue;
    }
    earlier->add(period->second);
    earlier = nullptr;
    period = periods_.erase(period);
  }
}

}  // namespace cuprofile
