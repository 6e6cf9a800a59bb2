#pragma once

#include "shim/counting/launch_serializer.hpp"

namespace cuprofile {

/// Says on stderr what has not come back, a counted kernel or a flush, and what to do about it. It never
/// blocks.
void watch_for_deadlock(LaunchSerializer& serializer, const FlushLock& flush_lock, Messages& messages,
                        Time now);

}  // namespace cuprofile
