#pragma once

#include <memory>
#include <vector>
#include "shim/output/run.hpp"

namespace cuprofile {

struct Cupti;
class LaunchSerializer;

/// Those that the config asks for. `counting` is null without counters.
std::vector<std::unique_ptr<Collector>> make_collectors(const Run& run, const Cupti& cupti,
                                                        LaunchSerializer* counting);

}  // namespace cuprofile
