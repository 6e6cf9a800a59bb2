#pragma once

#include <functional>

#include "cli/analysis/profile.hpp"

namespace cuprofile::cli {

/// An API call or an NVTX range. Only a range has a depth and GPU work.
struct HostSpan {
  std::string name;
  std::int64_t start_ns = 0;  ///< From the job's origin.
  std::uint64_t duration_ns = 0;
  std::uint64_t thread = 0;
  std::uint64_t depth = 0;
  std::uint64_t rows = 0;
  std::uint64_t gpu_ns = 0;
  std::uint64_t slowed_rows = 0;
  std::uint64_t slowed_gpu_ns = 0;
};

/// Streams those of a log's API calls or NVTX ranges that start in the filter's window.
void for_each_host_span(const Job& job, std::size_t log, const SideTable& table, Warnings& warnings,
                        const std::function<void(const HostSpan&)>& take);

/// Sums the API calls and NVTX ranges by name. The ranges get lanes of `most_bars` bars in all, unless that
/// is 0. `warnings` has an entry for each log.
void add_host_spans(Profile& profile, unsigned threads, std::size_t most_bars,
                    std::vector<Warnings>& warnings);

}  // namespace cuprofile::cli
