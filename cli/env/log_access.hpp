#pragma once

#include <optional>
#include <string>

namespace cuprofile::cli {

/// Why a log at this path could not be written; nothing if it could. Leaves no file and no directory behind.
std::optional<std::string> why_unwritable(const std::string& log);

}  // namespace cuprofile::cli
