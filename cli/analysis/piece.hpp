#pragma once

#include <deque>
#include <map>

#include "cli/analysis/busy_time.hpp"
#include "cli/analysis/job.hpp"
#include "cli/analysis/tally.hpp"
#include "cli/analysis/timeline.hpp"
#include "cli/reader/log_reader.hpp"

namespace cuprofile::cli {

/// What one thread reads at a time: a log, or a range of the bytes of a large one.
struct Piece {
  std::size_t log = 0;
  ReadOptions range;
  std::size_t bar_budget = 0;  ///< 0 for no timeline.
};

struct NamedTally {
  const Name* name = nullptr;
  Tally tally;
  std::vector<Sum> counters;  ///< One for each of the piece's counters, as far as it has any.
};

/// The rows below one header.
struct BlockWork {
  Block block;
  std::uint64_t rows = 0;
  std::uint64_t rows_without_start = 0;
  std::vector<Batch> own;
  std::vector<Batch> slowed;
};

struct PieceResult {
  std::vector<NamedTally> tallies;
  std::vector<std::string> counters;
  std::vector<BlockWork> blocks;
  Lanes lanes;
  Damage damage;
  std::uint64_t rows_read = 0;
  std::uint64_t lines_read = 0;
};

PieceResult read_piece(Job& job, const Piece& piece, Spill& spill);

}  // namespace cuprofile::cli
