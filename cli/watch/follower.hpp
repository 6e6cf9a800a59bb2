#pragma once

#include <deque>

#include "cli/analysis/busy_time.hpp"
#include "cli/analysis/launch_reader.hpp"
#include "cli/analysis/sums.hpp"

namespace cuprofile::cli {

struct LogStatus {
  Liveness liveness = Liveness::unknown;
  std::uint64_t rows = 0;
  std::optional<double> busy;     ///< The share of the window.
  bool busy_is_sum = false;       ///< The rows have no starts, so overlap counts twice.
  bool counting = false;          ///< Some of the window's work was slowed.
  std::optional<double> idle_ns;  ///< Since the last row.
  std::vector<std::pair<const Name*, RowSums>> kernels;  ///< Of the whole run, the longest first.
};

/// Reads what is added to one log.
class Follower {
 public:
  Follower(LogFile log, const Filter& filter, NameTable& names, SpillFile& spill);

  /// Whether `now` is still the log that was read so far, and not that of a new run.
  bool continues_as(const LogFile& now) const;

  /// Reads the new rows, and sums up the last `window_ns`.
  LogStatus poll(LogFile now, std::int64_t now_ns, std::int64_t window_ns);

  const LogFile& log() const { return log_; }
  Warnings damage();

 private:
  /// The GPU time of rows without starts, all of which ended in this stretch.
  struct UnplacedWork {
    Interval during;
    std::uint64_t gpu_ns = 0;
  };

  void read_new_rows();
  std::optional<double> busy_by_starts(Interval window);
  std::optional<double> busy_by_sum(Interval window);

  LogFile log_;
  LaunchReader rows_;
  SpillFile& spill_;
  std::vector<std::pair<const Name*, RowSums>> by_name_;
  std::vector<Batch> batches_;
  std::deque<UnplacedWork> unplaced_;
  std::uint64_t count_ = 0;
  std::optional<std::int64_t> first_ns_;
  std::int64_t last_ns_ = 0;
  std::int64_t last_slowed_ns_ = 0;
};

}  // namespace cuprofile::cli
