#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "cli/analysis/spill_file.hpp"

// Rows, calls and ranges come out of order, and from several files. To go through them by their starts in
// flat memory, they are sorted a batch at a time, packed into a few bytes each and spilled; the batches are
// then merged, as often as need be.
namespace cuprofile::cli {

struct Interval {
  std::int64_t start = 0;
  std::int64_t end = 0;

  std::uint64_t length() const { return static_cast<std::uint64_t>(end) - static_cast<std::uint64_t>(start); }
  std::uint64_t overlap(const Interval& other) const {
    const Interval both{std::max(start, other.start), std::min(end, other.end)};
    return both.start < both.end ? both.length() : 0;
  }
  Interval joined(const Interval& other) const {
    return {std::min(start, other.start), std::max(end, other.end)};
  }

  /// By start. Of two that start together, the one that holds the other is first.
  bool precedes(const Interval& other) const {
    return start != other.start ? start < other.start : end > other.end;
  }
};

template <std::size_t Values>
struct Event : Interval {
  std::array<std::uint64_t, Values> values{};
};

struct Batch {
  Interval extent;
  SpillFile::Location bytes;
};

using Batches = std::vector<Batch>;

inline void append(Batches& all, const Batches& more) { all.insert(all.end(), more.begin(), more.end()); }

/// `batches` must not be empty.
inline Interval extent_of(const Batches& batches) {
  Interval extent = batches.front().extent;
  for (const Batch& batch : batches) extent = extent.joined(batch.extent);
  return extent;
}

template <std::size_t Values>
class EventWriter {
 public:
  explicit EventWriter(SpillFile& spill, std::size_t batch_size = 1 << 13)
      : spill_(spill), batch_size_(batch_size) {}

  void add(Interval interval, const std::array<std::uint64_t, Values>& values = {}) {
    pending_.push_back({interval, values});
    if (pending_.size() == batch_size_) flush();
  }

  /// All that was added since the last call.
  Batches take() {
    flush();
    pending_.shrink_to_fit();
    return std::exchange(batches_, {});
  }

 private:
  void flush() {
    if (pending_.empty()) return;
    const auto in_order = [](const Interval& a, const Interval& b) { return a.precedes(b); };
    if (!std::is_sorted(pending_.begin(), pending_.end(), in_order))
      std::stable_sort(pending_.begin(), pending_.end(), in_order);

    constexpr std::size_t longest_varint = 10;
    std::vector<std::uint8_t> bytes((2 + Values) * longest_varint * pending_.size());
    std::uint8_t* out = bytes.data();
    const auto put = [&out](std::uint64_t value) {
      for (; value >= 0x80; value >>= 7) *out++ = static_cast<std::uint8_t>(value | 0x80);
      *out++ = static_cast<std::uint8_t>(value);
    };
    Interval extent = pending_.front();
    std::int64_t previous = extent.start;
    for (const Event<Values>& event : pending_) {
      put(Interval{std::exchange(previous, event.start), event.start}.length());
      put(event.length());
      for (const std::uint64_t value : event.values) put(value);
      extent.end = std::max(extent.end, event.end);
    }
    batches_.push_back({extent, spill_.put({bytes.data(), out})});
    pending_.clear();
  }

  SpillFile& spill_;
  std::size_t batch_size_;
  std::vector<Event<Values>> pending_;
  Batches batches_;
};

/// Gives the events of any batches in order. Equal ones keep the order in which they were written.
template <std::size_t Values>
class EventReader {
 public:
  EventReader(const SpillFile& spill, const Batches& batches) : spill_(spill) {
    for (const Batch& batch : batches) unopened_.push_back(&batch);
    std::sort(unopened_.begin(), unopened_.end(),
              [](const Batch* a, const Batch* b) { return a->extent.start > b->extent.start; });
    open_due_batches();
  }

  bool done() const { return heap_.empty(); }
  const Event<Values>& event() const { return heap_.front()->event; }

  void next() {
    if (heap_.size() > 1) std::pop_heap(heap_.begin(), heap_.end(), is_later);
    if (!heap_.back()->next()) {
      heap_.pop_back();
    } else if (heap_.size() > 1) {
      std::push_heap(heap_.begin(), heap_.end(), is_later);
    }
    open_due_batches();
  }

 private:
  class Cursor {
   public:
    Cursor(const SpillFile& spill, const Batch& source) : batch(source), spill_(spill) {
      event.start = source.extent.start;
    }

    bool next() {
      if (at_ == filled_ && position_ == batch.bytes.size) return false;
      event.start = static_cast<std::int64_t>(event.start + take_varint());
      event.end = static_cast<std::int64_t>(event.start + take_varint());
      for (std::uint64_t& value : event.values) value = take_varint();
      return true;
    }

    const Batch& batch;
    Event<Values> event;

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
      filled_ = std::min(buffer_.size(), batch.bytes.size - position_);
      spill_.get(batch.bytes, position_, {buffer_.data(), filled_});
      position_ += filled_;
      at_ = 0;
    }

    const SpillFile& spill_;
    std::array<std::uint8_t, 4096> buffer_{};
    std::size_t position_ = 0;
    std::size_t at_ = 0;
    std::size_t filled_ = 0;
  };

  static bool is_later(const std::unique_ptr<Cursor>& a, const std::unique_ptr<Cursor>& b) {
    return b->event.precedes(a->event) || (!a->event.precedes(b->event) && &a->batch > &b->batch);
  }

  void open_due_batches() {
    while (!unopened_.empty() && (heap_.empty() || unopened_.back()->extent.start <= event().start)) {
      heap_.push_back(std::make_unique<Cursor>(spill_, *unopened_.back()));
      heap_.back()->next();
      std::push_heap(heap_.begin(), heap_.end(), is_later);
      unopened_.pop_back();
    }
  }

  const SpillFile& spill_;
  std::vector<const Batch*> unopened_;  ///< The earliest last.
  std::vector<std::unique_ptr<Cursor>> heap_;
};

}  // namespace cuprofile::cli
