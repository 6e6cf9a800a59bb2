#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace cuprofile::cli {

/// Who may have written a log, and since when.
struct Writers {
  std::set<pid_t> processes;
  std::uint64_t since_ns = 0;
  std::optional<unsigned> rank;  ///< Set if they all belong to one rank.
};

/// The logs whose notes name one of `writers`, among those that `pattern` can give and, failing that, those
/// in the current directory. Other jobs and earlier runs may have left logs under the same names.
std::vector<std::filesystem::path> find_own_logs(const std::string& pattern, const Writers& writers);

}  // namespace cuprofile::cli
