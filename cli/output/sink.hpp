#pragma once

#include <functional>
#include <string_view>

namespace cuprofile::cli {

/// Takes an output piece by piece, so that it need not fit in memory.
using Sink = std::function<void(std::string_view)>;

}  // namespace cuprofile::cli
