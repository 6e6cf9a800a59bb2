#pragma once

#include "cli/analysis/profile.hpp"

namespace cuprofile::cli {

/// Streams a log's API calls or NVTX ranges that start in the filter's window, each with its start from the
/// job's origin.
void for_each_host_span(const Job& job, std::size_t log, std::string_view suffix, Warnings& warnings,
                        const std::function<void(const HostSpan&, std::int64_t start_ns)>& take);

/// Adds what the files beside the logs say: API calls, NVTX ranges, and the activities' source lines.
/// The ranges get lanes of `most_bars` bars in all, unless that is 0.
void add_host_side(Profile& profile, unsigned threads, std::size_t most_bars);

}  // namespace cuprofile::cli
