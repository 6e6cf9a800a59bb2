#pragma once

#include "cli/run/options.hpp"
#include "cli/run/program.hpp"

namespace cuprofile::cli {

/// Runs the program as a child, prints the report of its logs or why there is none, and ends as it did.
int run_and_summarize(const RunOptions& options, const Command& program);

}  // namespace cuprofile::cli
