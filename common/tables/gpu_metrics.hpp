#pragma once

#include "common/tables/side_table.hpp"

namespace cuprofile {

/// Samples of the GPU's counters. The implied columns are what their fit needs to know of a launch.
inline constexpr SideTable gpu_metrics_table{
    .suffix = ".gpu.csv",
    .columns =
        "gpu,source,start,duration,multiprocessors,dram_read_bytes,dram_write_bytes,dram_percent,cycles,"
        "active_percent,issue_percent,warps_percent,tensor_percent,fp64_percent,l2_percent,l1_percent,pcie_"
        "read_bytes,pcie_write_bytes,nvlink_read_bytes,nvlink_write_bytes,power_mw,energy_mj,sm_mhz,memory_"
        "mhz,throttle,processes,power_limit_mw,default_power_limit_mw",
    .scope = SideTable::Scope::process,
    .name = "gpu_samples",
    .lines = "GPU samples",
    .in_pause = SideTable::Hole::coarse,
    .between_windows = SideTable::Hole::coarse,
    .option = {.line = "gpumetrics",
               .flag = "--gpu-metrics",
               .help = "Also sample the GPU's counters, to tell what bounds each kernel",
               .implies = "gpustarttimestamp gridsize3d threadblocksize"},
};

}  // namespace cuprofile
