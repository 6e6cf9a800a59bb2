#pragma once

#include <string>

#include "common/format/notes.hpp"
#include "common/settings/settings.hpp"
#include "common/support/clock.hpp"
#include "shim/cupti/source_map.hpp"
#include "shim/support/messages.hpp"

namespace cuprofile {

/// What all parts of the profiler share, and what stays the same from its start.
struct Run {
  const Settings& settings;
  Messages& messages;
  const ProcessFacts& facts;
  const SourceMap& sources;
  Time start;
  std::string directory;  ///< Where the process was when CUDA started; it may move before a log is opened.

  std::string absolute(const std::string& path) const {
    return path.starts_with('/') || directory.empty() ? path : directory + "/" + path;
  }
};

}  // namespace cuprofile
