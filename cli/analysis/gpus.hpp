#pragma once

#include "cli/analysis/piece.hpp"
#include "cli/analysis/profile.hpp"

namespace cuprofile::cli {

void add_work(BlockWork& into, const BlockWork& more);

/// Finds which logs share a GPU, and how busy each GPU was. `work` has an entry for each log of the job.
std::vector<Gpu> sum_up_gpus(const Job& job, const std::vector<std::vector<BlockWork>>& work,
                             const Spill& spill, unsigned threads);

}  // namespace cuprofile::cli
