#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cli/reader/damage.hpp"
#include "cli/reader/log_file.hpp"

// The files beside a log. Each function streams one of them, if it is there, and adds a warning for what it
// cannot use: the log is worth reading without them.
namespace cuprofile::cli {

/// An API call or an NVTX range. Only a range has a depth and work.
struct HostSpan {
  std::string name;
  std::uint64_t start_ns = 0;
  std::uint64_t duration_ns = 0;
  std::uint64_t thread = 0;
  std::uint64_t depth = 0;
  std::uint64_t rows = 0;
  std::uint64_t gpu_ns = 0;
  std::uint64_t slowed_rows = 0;
  std::uint64_t slowed_gpu_ns = 0;
};

struct SourceLine {
  std::string method;  ///< As logged.
  std::string place;   ///< `file:line`, `function+address`, or empty for what belongs to no instruction.
  std::map<std::string, std::uint64_t> counters;
};

/// `suffix` is `api_suffix` or `nvtx_suffix`.
void read_host_spans(const LogFile& log, std::string_view suffix, Warnings& warnings,
                     const std::function<void(const HostSpan&)>& take);

void read_source_lines(const LogFile& log, Warnings& warnings,
                       const std::function<void(const SourceLine&)>& take);

}  // namespace cuprofile::cli
