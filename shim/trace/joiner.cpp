#include "shim/trace/joiner.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace cuprofile {
namespace {

constexpr Duration longest_hold = 500ms;
constexpr std::size_t most_held = 100'000;

/// Records are joined in slices that stay in the processor's cache.
constexpr std::size_t slice_size = 2048;

bool launched_earlier(const Work& a, const Work& b) {
  return a.id != b.id ? a.id < b.id : a.record.start_ns < b.record.start_ns;
}

bool awaits_counts(const Work& work) {
  return work.call.counts && work.call.counts->state == Counts::State::pending;
}

/// Sorts each stream's work by start, among the places that it has.
void sort_within_streams(std::span<Work> works) {
  std::unordered_map<std::uint32_t, std::vector<Work*>> streams;
  for (Work& work : works) streams[work.record.stream].push_back(&work);
  const auto starts_earlier = [](const Work* a, const Work* b) {
    return a->record.start_ns < b->record.start_ns;
  };
  for (const auto& [stream, places] : streams) {
    if (std::is_sorted(places.begin(), places.end(), starts_earlier)) continue;
    std::vector<Work*> order = places;
    std::stable_sort(order.begin(), order.end(), starts_earlier);
    std::vector<Work> sorted;
    sorted.reserve(order.size());
    for (Work* work : order) sorted.push_back(std::move(*work));
    for (std::size_t i = 0; i < places.size(); ++i) *places[i] = std::move(sorted[i]);
  }
}

}  // namespace

void Joiner::step(const Input& input, const std::function<void(std::span<const Work>)>& take) {
  calls_.add(input.calls);
  for (Work& work : held_) {
    if (work.awaits_call()) attach_call(work, input.now);
  }
  std::span<const Record> rest = input.records;
  do {
    // Held work is looked at again with every slice, so a slice is never smaller than that.
    const std::size_t size = std::min(rest.size(), std::max(slice_size, held_.size()));
    admit(rest.first(size), input);
    rest = rest.subspan(size);

    // No wait is given up while what it waits for may lie in the rest.
    std::size_t ready = count_ready(input, rest.empty());
    if (input.several_threads) ready = keep_stream_order(ready);
    const auto end = held_.begin() + static_cast<std::ptrdiff_t>(ready);
    for (Work& work : std::span(held_.begin(), end)) {
      if (!work.awaits_call()) continue;
      work.muted = has_windows_ || calls_.was_muted(work.id);
      calls_.record_went_ahead(work.id);
    }
    const auto unmuted_end = std::remove_if(held_.begin(), end, [](const Work& work) { return work.muted; });
    if (unmuted_end != held_.begin()) take({held_.begin(), unmuted_end});
    held_.erase(held_.begin(), end);
  } while (!rest.empty());
  calls_.prune(input.now);
}

void Joiner::admit(std::span<const Record> records, const Input& input) {
  const auto old_size = static_cast<std::ptrdiff_t>(held_.size());
  for (const Record& record : records) {
    if (record.correlation != 0) {
      held_.emplace_back(record, calls_.id_of(record.correlation), input.now);
      continue;
    }
    // It takes its place, and whether profiling was stopped, from the launch that is likeliest to have run
    // it.
    const Time started = input.now - Duration(static_cast<std::int64_t>(input.now_ns - record.start_ns));
    const CallTable::GraphLaunch* launch = calls_.graph_launch_before(record.context_id, started);
    Work& work = held_.emplace_back(record, launch != nullptr ? launch->id : 0, input.now);
    work.muted = launch != nullptr && launch->muted;
    work.call.is_sampled = launch != nullptr && launch->is_sampled;
  }
  const auto fresh = held_.begin() + old_size;
  if (!std::is_sorted(fresh, held_.end(), launched_earlier))
    std::stable_sort(fresh, held_.end(), launched_earlier);
  std::for_each(fresh, held_.end(), [&](Work& work) {
    if (work.awaits_call()) attach_call(work, input.now);
  });
  if (old_size > 0) std::inplace_merge(held_.begin(), fresh, held_.end(), launched_earlier);
}

void Joiner::attach_call(Work& work, Time now) {
  CallTable::Entry* entry = calls_.match_record(work.id, now);
  if (entry == nullptr) return;
  work.call = entry->call;
  work.muted = entry->call.muted;
  work.is_first_row = work.record.has_times() && !std::exchange(entry->has_row, true);
}

std::size_t Joiner::count_ready(const Input& input, bool may_give_up) {
  // Whatever precedes a launch on its stream was begun before that launch returned.
  const Time complete_before =
      std::min(calls_.awaited_since(may_give_up ? input.records_complete_before : Time{}),
               input.calls_complete_before);
  if (may_give_up && input.is_last) return held_.size();
  std::size_t ready = 0;
  while (ready < held_.size() && !held_[ready].awaits_call() && held_[ready].call.end <= complete_before)
    ++ready;

  const std::size_t beyond_room = held_.size() - std::min(held_.size(), most_held);
  std::size_t overdue = may_give_up ? held_.size() : 0;
  while (overdue > ready && input.now - held_[overdue - 1].arrived < longest_hold) --overdue;
  if (may_give_up && std::max(overdue, beyond_room) > ready) {
    ready = std::max(overdue, beyond_room);
    calls_.stop_awaiting(held_[ready - 1].id);
  }
  const auto first = held_.begin() + static_cast<std::ptrdiff_t>(std::min(beyond_room, ready));
  return static_cast<std::size_t>(
      std::find_if(first, held_.begin() + static_cast<std::ptrdiff_t>(ready), awaits_counts) - held_.begin());
}

// Threads that launch at the same moment may reach a stream in the other order than their ids say.
std::size_t Joiner::keep_stream_order(std::size_t ready) {
  if (ready == 0) return 0;
  const auto first_held = held_.begin() + static_cast<std::ptrdiff_t>(ready);
  std::unordered_map<std::uint32_t, std::uint64_t> latest_start;
  for (const Work& work : std::span(held_.begin(), first_held)) {
    std::uint64_t& latest = latest_start[work.record.stream];
    latest = std::max(latest, work.record.start_ns);
  }
  const auto end = std::stable_partition(first_held, held_.end(), [&](const Work& work) {
    const auto latest = latest_start.find(work.record.stream);
    return latest != latest_start.end() && work.record.start_ns < latest->second && !work.awaits_call() &&
           !awaits_counts(work);
  });
  sort_within_streams({held_.begin(), end});
  return static_cast<std::size_t>(end - held_.begin());
}

}  // namespace cuprofile
