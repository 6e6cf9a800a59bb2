#pragma once

#include <string_view>

namespace cuprofile::cli {

/// What a file is, and what to do about it, if this line shows it to be an archive or another profiler's
/// output. Otherwise empty.
std::string_view foreign_kind_of(std::string_view line, bool is_first);

}  // namespace cuprofile::cli
