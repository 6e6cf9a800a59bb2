#pragma once

#include <string>
#include <vector>

#include "cli/reader/log_file.hpp"

namespace cuprofile::cli {

using Run = std::vector<LogFile>;

/// Sorts the logs of one directory into runs, newest first: by their notes, and without notes by their names
/// and the times at which they were last written.
std::vector<Run> sort_into_runs(std::vector<LogFile> logs);

/// Such as "app.rank0.csv and 3 more, started 2026-12-25T11:00:00Z".
std::string describe_run(const Run& run);

}  // namespace cuprofile::cli
