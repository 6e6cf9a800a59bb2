#pragma once

#include "common/format/notes.hpp"
#include "common/settings/launcher.hpp"

namespace cuprofile {

/// This process, and the program, run and job that it belongs to. run_rule.hpp says what follows from them.
Owner identify_owner(const Launcher& launcher, const Environment& environment);

}  // namespace cuprofile
