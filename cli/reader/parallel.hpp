#pragma once

#include <cstddef>
#include <functional>

namespace cuprofile::cli {

/// The cores that this process may use: in a batch job, fewer than the node has.
unsigned usable_cores();

/// Calls `work` for each index below `count` on `threads` threads, or with 0 on all cores. If calls throw,
/// the exception of the lowest index is thrown here.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work);

}  // namespace cuprofile::cli
