#pragma once

#include <optional>
#include <string>

#include "common/settings/environment.hpp"

namespace cuprofile {

/// What the launcher and the batch system tell a process about its place in the job.
struct Launcher {
  std::string name;  ///< Empty without a launcher.
  std::optional<unsigned> rank;
  std::optional<unsigned> world_size;
  std::string rank_variable;
  std::string step;       ///< The launcher's own name for this launch; empty if it has none.
  std::string job;        ///< The batch job.
  std::string whole_job;  ///< The same, but one for all tasks of an array.
  unsigned restart = 0;
};

/// Launchers nest and outer values are inherited, so the innermost kind that is present wins.
Launcher detect_launcher(const Environment& environment);

}  // namespace cuprofile
