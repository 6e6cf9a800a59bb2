#include "shim/trace/pending_records.hpp"

#include <algorithm>

namespace cuprofile {
namespace {

constexpr std::size_t most_drops = 100;

std::uint64_t excess(std::uint64_t amount, std::uint64_t over) { return amount - std::min(amount, over); }

}  // namespace

Context* PendingRecords::update(const RecordBatch& batch) {
  complete_before_ = batch.complete_before;
  Context* likeliest = nullptr;
  if (const RecordDrop& drop = batch.drop; drop.count > 0) {
    calls_.for_each_without_record([&](const CallTable::Entry& entry) {
      if (entry.call.end >= drop.from) likeliest = entry.call.context;
      return likeliest == nullptr;
    });
    if (drops_.size() < most_drops) drops_.push_back({0, drop.from});
    drops_.back().count += drop.count;
    drops_.back().until = drop.until;
  }
  match_drops(complete_before_);
  return likeliest;
}

bool PendingRecords::take_from(std::deque<RecordDrop>& drops, const Call& call) {
  const auto drop = std::find_if(drops.begin(), drops.end(), [&call](const RecordDrop& candidate) {
    return candidate.count > 0 && candidate.from <= call.end && call.start <= candidate.until;
  });
  if (drop != drops.end()) --drop->count;
  return drop != drops.end();
}

// What is left of a drop were API records or graph nodes, and must not excuse a later loss.
void PendingRecords::match_drops(Time until) {
  std::deque<RecordDrop> due;
  for (; !drops_.empty() && drops_.front().until < until; drops_.pop_front()) due.push_back(drops_.front());
  if (due.empty()) return;
  calls_.for_each_without_record([&](CallTable::Entry& entry) {
    entry.has_record = take_from(due, entry.call);
    return true;
  });
}

void PendingRecords::add_record_without_call(const Context& context, const Record& record) {
  if (!record.in_graph) balances_[&context].records_without_call.add(record.is_kernel());
}

const Call* PendingRecords::oldest_running(const Context& context) {
  std::deque<RecordDrop> drops = drops_;
  const Call* oldest = nullptr;
  calls_.for_each_without_record([&](const CallTable::Entry& entry) {
    const Call& call = entry.call;
    const bool may_run = !take_from(drops, call) && call.end >= complete_before_ && !is_transfer(call.kind);
    if (may_run && call.context == &context) oldest = &call;
    return oldest == nullptr;
  });
  return oldest;
}

bool PendingRecords::has_missing_since(Time time) {
  std::deque<RecordDrop> drops = drops_;
  bool found = false;
  calls_.for_each_without_record([&](const CallTable::Entry& entry) {
    const Call& call = entry.call;
    if (call.end >= complete_before_) return false;
    found = !take_from(drops, call) && call.kind == CallKind::kernel && call.start > time &&
            call.context->records_not_queued.kernels == 0;
    return !found;
  });
  return found;
}

std::uint64_t PendingRecords::write_off(Context& context, bool after_trouble) {
  match_drops(Time::max());
  WorkCount in_table;
  calls_.for_each_without_record([&](const CallTable::Entry& entry) {
    if (entry.call.context == &context) in_table.add(entry.call.kind == CallKind::kernel);
    return true;
  });
  Balance& balance = balances_[&context];
  const auto missing = [&](std::atomic<std::uint64_t> WorkCount::*kind) {
    const std::uint64_t beside_table =
        excess(context.calls_not_queued.*kind, balance.records_without_call.*kind);
    // Records that found their queue full are counted as lost already.
    return excess(in_table.*kind + beside_table, context.records_not_queued.*kind);
  };
  const std::uint64_t all = missing(&WorkCount::kernels) + (after_trouble ? missing(&WorkCount::others) : 0);
  const std::uint64_t fresh = excess(all, balance.written_off);
  balance.written_off += fresh;
  return fresh;
}

}  // namespace cuprofile
