#pragma once

#include "cli/analysis/chunk.hpp"
#include "cli/analysis/profile.hpp"

namespace cuprofile::cli {

void add_work(SegmentWork& into, const SegmentWork& more);

/// Finds which logs share a GPU, and how busy each GPU was. `work` has an entry for each log of the job.
std::vector<Gpu> sum_up_gpus(const Job& job, const std::vector<std::vector<SegmentWork>>& work,
                             const SpillFile& spill, unsigned threads);

}  // namespace cuprofile::cli
