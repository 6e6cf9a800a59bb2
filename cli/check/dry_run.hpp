#pragma once

#include <string>
#include <vector>

#include "cli/check/named_chip.hpp"
#include "common/settings/settings.hpp"

namespace cuprofile::cli {

/// What the shim would do in an environment, worked out by its own code.
struct DryRun {
  Settings settings;
  CounterPlan plan;
  Layout layout;
  std::string log;  ///< The first context's.

  std::vector<std::string> complaints;  ///< About variables, and the config as a whole.
  std::vector<Rejection> rejections;

  std::vector<std::string> hidden_in_viewer;  ///< The counters that the Visual Profiler does not show.
  std::vector<std::string> hints;             ///< What is no fault, but may not be what the user expects.
};

/// Without a chip, every hardware metric is taken to exist.
DryRun dry_run(const Environment& environment, NamedChip* chip);

}  // namespace cuprofile::cli
