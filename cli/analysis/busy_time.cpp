#include "cli/analysis/busy_time.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

namespace cuprofile::cli {
namespace {

constexpr std::size_t longest_varint = 10;

std::uint64_t length(std::int64_t start, std::int64_t end) {
  return static_cast<std::uint64_t>(end) - static_cast<std::uint64_t>(start);
}

std::uint8_t* put_varint(std::uint8_t* out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<std::uint8_t>(value | 0x80);
  *out++ = static_cast<std::uint8_t>(value);
  return out;
}

/// Walks through a batch, which holds each interval as the gap before it and its length.
class Cursor {
 public:
  Cursor(const SpillFile& spill, const Batch& batch) : spill_(spill), location_(batch.bytes) {
    interval.end = batch.extent.start;
  }

  bool next() {
    if (at_ == filled_ && position_ == location_.size) return false;
    interval.start = static_cast<std::int64_t>(interval.end + take_varint());
    interval.end = static_cast<std::int64_t>(interval.start + take_varint());
    return true;
  }

  Interval interval;

 private:
  std::uint64_t take_varint() {
    std::uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      if (at_ == filled_) refill();
      const std::uint8_t byte = buffer_[at_++];
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
  }

  void refill() {
    filled_ = std::min(buffer_.size(), location_.size - position_);
    spill_.get(location_, position_, {buffer_.data(), filled_});
    position_ += filled_;
    at_ = 0;
  }

  const SpillFile& spill_;
  SpillFile::Location location_;
  std::array<std::uint8_t, 4096> buffer_{};
  std::size_t position_ = 0;
  std::size_t at_ = 0;
  std::size_t filled_ = 0;
};

struct HeapEntry {
  std::int64_t start;
  std::unique_ptr<Cursor> cursor;

  bool operator<(const HeapEntry& other) const { return start > other.start; }  // The earliest tops the heap.
};

}  // namespace

void BatchWriter::flush() {
  if (pending_.empty()) return;
  const auto by_start = [](const Interval& a, const Interval& b) { return a.start < b.start; };
  if (!std::is_sorted(pending_.begin(), pending_.end(), by_start))
    std::stable_sort(pending_.begin(), pending_.end(), by_start);

  std::vector<std::uint8_t> bytes(2 * longest_varint * pending_.size());
  std::uint8_t* out = bytes.data();
  Batch batch{{pending_[0].start, pending_[0].start}};
  for (std::size_t i = 0; i < pending_.size();) {
    Interval joined = pending_[i++];
    while (i < pending_.size() && pending_[i].start <= joined.end)
      joined.end = std::max(joined.end, pending_[i++].end);
    out =
        put_varint(put_varint(out, length(batch.extent.end, joined.start)), length(joined.start, joined.end));
    batch.extent.end = joined.end;
    batch.covered_ns += length(joined.start, joined.end);
  }
  batch.bytes = spill_.put({bytes.data(), out});
  batches_.push_back(batch);
  pending_.clear();
}

std::vector<Batch> BatchWriter::take() {
  flush();
  pending_.shrink_to_fit();
  return std::exchange(batches_, {});
}

std::uint64_t covered_time(const SpillFile& spill, std::vector<Batch> batches, std::int64_t from_ns) {
  std::erase_if(batches, [&](const Batch& batch) { return batch.extent.end <= from_ns; });
  std::sort(batches.begin(), batches.end(),
            [](const Batch& a, const Batch& b) { return a.extent.start < b.extent.start; });

  std::uint64_t covered = 0;
  std::int64_t reached = from_ns;
  std::vector<HeapEntry> heap;
  for (std::size_t next = 0; next < batches.size() || !heap.empty();) {
    const auto next_start = [&] {
      return next < batches.size() ? batches[next].extent.start : std::numeric_limits<std::int64_t>::max();
    };
    if (heap.empty() || next_start() < heap.front().start) {
      const Batch& batch = batches[next++];
      if (heap.empty() && reached <= batch.extent.start && batch.extent.end <= next_start()) {
        covered += batch.covered_ns;  // It overlaps no other, and need not be read.
        reached = batch.extent.end;
        continue;
      }
      heap.push_back({batch.extent.start, std::make_unique<Cursor>(spill, batch)});
      heap.back().cursor->next();
    } else {
      std::pop_heap(heap.begin(), heap.end());
      Cursor& cursor = *heap.back().cursor;
      const std::int64_t limit = heap.size() > 1 ? std::min(heap.front().start, next_start()) : next_start();
      bool more = true;
      for (; more && cursor.interval.start <= limit; more = cursor.next()) {
        if (cursor.interval.end <= reached) continue;
        covered += length(std::max(cursor.interval.start, reached), cursor.interval.end);
        reached = cursor.interval.end;
      }
      heap.back().start = cursor.interval.start;
      if (!more) {
        heap.pop_back();
        continue;
      }
    }
    std::push_heap(heap.begin(), heap.end());
  }
  return covered;
}

}  // namespace cuprofile::cli
