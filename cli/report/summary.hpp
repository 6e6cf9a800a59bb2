#pragma once

#include <cstdio>
#include <filesystem>
#include <vector>

namespace cuprofile::cli {

struct SummaryOptions {
  bool gpu_trace = false;  ///< List every launch in place of the summary.
  bool csv = false;
  bool mangled = false;
};

/// What `cuprofile report` prints for these logs or directories; its warnings go to stderr.
/// Returns 0, or 2 after a message if they cannot be read.
int print_summary(const std::vector<std::filesystem::path>& logs, const SummaryOptions& options, FILE* out);

}  // namespace cuprofile::cli
