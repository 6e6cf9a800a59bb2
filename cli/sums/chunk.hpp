#pragma once

#include "cli/job/job.hpp"
#include "cli/profile/timeline.hpp"
#include "cli/reader/log_reader.hpp"
#include "cli/sums/activity_table.hpp"
#include "cli/sums/launch_times.hpp"

namespace cuprofile::cli {

/// What one thread reads at a time: a log, or a range of the bytes of a large one.
struct Chunk {
  std::size_t log = 0;
  ReadOptions range;
  std::size_t most_bars = 0;           ///< 0 for no timeline.
  bool adds_to_sums = true;            ///< False where the log's table of sums holds these rows already.
  bool places_launches = false;        ///< For ranges, which hold the work that was launched in them.
  const Coverage* coverage = nullptr;  ///< Of its process.
};

/// The rows of one segment, as `RowEvent`s.
struct SegmentWork {
  Segment segment;
  std::uint64_t rows = 0;
  std::uint64_t rows_without_start = 0;
  LaunchTimes launch_times;
  Batches on_gpu;
  Batches launches;  ///< With true times. Each starts at its call on the host, and is as long as on the GPU.

  void add(const SegmentWork& more);
};

struct ChunkResult {
  std::vector<SegmentWork> segments;
  Lanes lanes;
  Damage damage;
  std::uint64_t rows_read = 0;
  std::uint64_t lines_read = 0;
};

ChunkResult read_chunk(Job& job, const Chunk& chunk, ActivityTable& activities, SpillFile& spill);

}  // namespace cuprofile::cli
