#pragma once

#include <deque>
#include <map>

#include "cli/analysis/busy_time.hpp"
#include "cli/analysis/job.hpp"
#include "cli/analysis/sums.hpp"
#include "cli/analysis/timeline.hpp"
#include "cli/reader/log_reader.hpp"

namespace cuprofile::cli {

/// What one thread reads at a time: a log, or a range of the bytes of a large one.
struct Chunk {
  std::size_t log = 0;
  ReadOptions range;
  std::size_t most_bars = 0;  ///< 0 for no timeline.
};

struct SumsOfName {
  const Name* name = nullptr;
  RowSums sums;
  std::vector<Sum> counters;  ///< Indexed like `ChunkSums::counters`, but it may be shorter.
};

/// The rows of one segment, as intervals: those with true times, and those slowed by counting.
struct SegmentWork {
  Segment segment;
  std::uint64_t rows = 0;
  std::uint64_t rows_without_start = 0;
  std::vector<Batch> own;
  std::vector<Batch> slowed;
};

struct ChunkSums {
  std::vector<SumsOfName> by_name;
  std::vector<std::string> counters;
  std::vector<SegmentWork> segments;
  Lanes lanes;
  Damage damage;
  std::uint64_t rows_read = 0;
  std::uint64_t lines_read = 0;
};

ChunkSums read_chunk(Job& job, const Chunk& chunk, SpillFile& spill);

}  // namespace cuprofile::cli
