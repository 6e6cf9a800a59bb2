#pragma once

#include <unordered_map>

#include "cli/analysis/filter.hpp"
#include "cli/analysis/names.hpp"
#include "cli/reader/log_reader.hpp"

namespace cuprofile::cli {

/// When the row starts in Unix nanoseconds: by the GPU's clock, or else by the host's if the notes anchor
/// that.
std::optional<std::uint64_t> unix_start_of(const Record& record, const LogFile& log);

/// A row with its name and its place in time.
struct Launch {
  const Name* name = nullptr;
  std::size_t slot = 0;  ///< Numbers the names that this reader has given, from 0: an index for tallies.
  /// From the job's origin. Without `gpustarttimestamp` it is a stand-in that keeps the order of the rows.
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
};

/// Streams the rows of one log that pass the filter.
class LaunchReader {
 public:
  LaunchReader(const LogFile& log, const Filter& filter, NameBook& names, std::uint64_t origin_ns,
               const ReadOptions& options = {});

  bool next();

  const Launch& launch() const { return launch_; }
  const Record& record() const { return reader_.record(); }
  const Block& block() const { return reader_.block(); }
  LogReader& reader() { return reader_; }

 private:
  struct Known {
    const Name* name;
    std::size_t slot;
  };

  void place(const Record& record);

  const LogFile& log_;
  const Filter& filter_;
  NameBook& names_;
  std::uint64_t origin_ns_;
  LogReader reader_;
  std::unordered_map<std::string_view, Known> known_;  ///< Spares the book's lock.
  Launch launch_;
};

bool is_selected(const Block& block, const Filter& filter);

}  // namespace cuprofile::cli
