#pragma once

#include <span>
#include <string>

#include "cli/run/options.hpp"

namespace cuprofile::cli {

/// A flag of nvprof that has no option of its own here. None of them stops the job.
struct NvprofFlag {
  const char* names;
  /// The values that ask for what happens anyway, separated by blanks. Null if it takes no value.
  const char* idle_values;
  /// What any other value does: these config lines, or else a warning with this advice, which may be empty.
  const char* config_lines;
  const char* advice;

  void apply(const std::string& value, RunOptions& options) const;
};

std::span<const NvprofFlag> nvprof_flags();

}  // namespace cuprofile::cli
