#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "cli/analysis/spill_file.hpp"

// How long a GPU was busy is the length of a union of intervals. They come out of order, and from several
// logs where ranks share a GPU. To get it exactly in flat memory, they are sorted a batch at a time, packed
// into a few bytes each and spilled; the batches are merged at the end.
namespace cuprofile::cli {

struct Interval {
  std::int64_t start = 0;
  std::int64_t end = 0;
};

/// Disjoint intervals in rising order.
struct Batch {
  Interval extent;
  std::uint64_t covered_ns = 0;
  SpillFile::Location bytes;
};

class BatchWriter {
 public:
  explicit BatchWriter(SpillFile& spill, std::size_t batch_size = 1 << 13)
      : spill_(spill), batch_size_(batch_size) {}

  void add(Interval interval) {
    pending_.push_back(interval);
    if (pending_.size() == batch_size_) flush();
  }

  /// All that was added since the last call.
  std::vector<Batch> take();

 private:
  void flush();

  SpillFile& spill_;
  std::size_t batch_size_;
  std::vector<Interval> pending_;
  std::vector<Batch> batches_;
};

/// The time from `from_ns` on that lies in at least one of the batches' intervals.
std::uint64_t covered_time(const SpillFile& spill, std::vector<Batch> batches,
                           std::int64_t from_ns = std::numeric_limits<std::int64_t>::min());

}  // namespace cuprofile::cli
