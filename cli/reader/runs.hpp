#pragma once

#include <string>
#include <vector>

#include "cli/reader/log_file.hpp"
#include "common/settings/values.hpp"

namespace cuprofile::cli {

using Run = std::vector<LogFile>;

/// Sorts one log or more into runs: by the rule of run_rule.hpp, and without notes by their names and the
/// times at which they were last written. The newest comes first, but a run with notes before any without,
/// which may be a stray copy, and `.prev` logs last.
std::vector<Run> sort_into_runs(std::vector<LogFile> logs);

/// How many runs the notes of these logs tell of.
std::size_t count_runs(const std::vector<LogFile>& logs);

/// Those below the job's size, or below the highest rank, that were to be profiled, are `wanted` and have no
/// log.
std::vector<unsigned> missing_ranks(const std::vector<LogFile>& logs, const std::optional<NumberSet>& wanted);

/// The same for the logs that count as one rank's: those with its number, or without a number the contexts of
/// one process on one GPU.
std::string rank_key(const LogFile& log);

/// `app.csv` for `app.ctx1.csv`.
std::filesystem::path without_context(const std::filesystem::path& log);

/// Such as "app.rank0.csv and 3 more, started 2026-12-25T11:00:00Z".
std::string describe_run(const Run& run);

}  // namespace cuprofile::cli
