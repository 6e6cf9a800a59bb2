#pragma once

#include "common/tables/side_table.hpp"

namespace cuprofile {

/// The local memory that each thread of a kernel has for spilled registers and arrays. Only kernels that have
/// run and have some get a line. Of several lines for one name, the last holds.
inline constexpr SideTable kernel_frames_table{
    .suffix = ".frames.csv",
    .columns = "method,bytes",
    .scope = SideTable::Scope::process,
    .name = "kernel_frames",
    .lines = "kernels' frames",
    .in_pause = SideTable::Hole::complete,
    .between_windows = SideTable::Hole::complete,
    .option = {.line = "gpumetrics"},
};

}  // namespace cuprofile
