#pragma once

#include "tests/report/support.hpp"

namespace cuprofile::test {

/// One job of the shared `real-logs`, unpacked.
struct RealLogs {
  explicit RealLogs(const std::string& job) : path(directory / job) {
    built::output_of({"tar", "-xf", shared_dir() / "real-logs" / (job + ".tar.xz"), "-C", directory.path()});
  }

  TempDir directory;
  std::filesystem::path path;
};

}  // namespace cuprofile::test
