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
  std::string step;  ///< The launcher's own name for this launch; empty if it has none.
  std::string job;   ///< The batch job.
  unsigned restart = 0;
};

/// Launchers nest and outer values are inherited, so the innermost kind that is present wins.
Launcher detect_launcher(const Environment& environment);

/// What the processes of one run have in common, so that none of them erases another's log.
std::string identify_run(const Launcher& launcher, const Environment& environment);

}  // namespace cuprofile
