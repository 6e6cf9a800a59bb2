#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/format/notes.hpp"
#include "common/settings/settings.hpp"
#include "common/support/clock.hpp"
#include "shim/output/collector.hpp"
#include "shim/output/early_saves.hpp"
#include "shim/support/messages.hpp"
#include "shim/trace/trace_windows.hpp"

namespace cuprofile {

/// What all parts of the profiler share, and what stays the same from its start.
struct Run {
  const Settings& settings;
  Messages& messages;
  const ProcessFacts& facts;
  Time start;
  std::string directory;  ///< Where the process was when CUDA started; it may move before a log is opened.
  std::vector<std::unique_ptr<Collector>> collectors;
  mutable TraceWindows windows{facts.started_ns};
  EarlySaves saves{};

  std::string absolute(const std::string& path) const {
    return path.starts_with('/') || directory.empty() ? path : directory + "/" + path;
  }
};

}  // namespace cuprofile
