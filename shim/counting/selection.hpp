#pragma once

#include <optional>
#include <string>

#include "common/format/tally.hpp"
#include "common/settings/config.hpp"

namespace cuprofile {

/// What follows from a kernel's name.
struct Selection {
  std::optional<Uncounted> excluded;
  bool communicates = false;  ///< It waits for other GPUs, so nothing may wait for it.
};

Selection select_kernel(const std::string& name, const Config& config);

/// The name itself if it is not a mangled one.
std::string demangle(const std::string& name);

/// A `skipkernels` line that matches this kernel.
std::string line_that_skips(const std::string& name);

}  // namespace cuprofile
