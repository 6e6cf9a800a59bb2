#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

// The real Visual Profiler, without a screen.
namespace cuprofile::test {

/// Whether CUPROFILE_NVVP names an install, and the script that drives it is there.
bool have_nvvp();

/// One bar of the timeline.
struct Interval {
  std::string name;
  std::uint64_t start_ns = 0;  ///< From the first bar's start.
  std::uint64_t duration_ns = 0;
  std::string stream;
  std::string details;  ///< The rest of its line in the dump: bytes, or the launch's shape.
  std::map<std::string, std::string> counters;
};

/// Sorted by start.
using Timeline = std::vector<Interval>;

/// Imports each log on its own, and fails the test unless every row became a bar, with no dialog.
std::vector<Timeline> import_each(const std::vector<std::filesystem::path>& logs);

/// Checks each bar's name, times, stream and counters against the row of the CSV log that it stands for.
void check_shows(const Timeline& timeline, const std::filesystem::path& log);

}  // namespace cuprofile::test
