#pragma once

#include <memory>
#include <vector>

#include "shim/output/run.hpp"

namespace cuprofile {

struct Cupti;
class FlushLock;
class LaunchSerializer;

/// Those that the config asks for. `counting` is null without counters.
std::vector<std::unique_ptr<Collector>> make_collectors(const Run& run, const Cupti& cupti,
                                                        FlushLock& flush_lock, LaunchSerializer* counting);

}  // namespace cuprofile
