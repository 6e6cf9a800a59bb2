#pragma once

#include "tests/gpu/gpu_job.hpp"

// Checks for the kernels of programs/probe.cuh.
namespace cuprofile::test {

/// `method` has a row for each of these numbers of blocks, with the right value for each counter of the log.
void check_probe(const Log& log, const std::string& method, const std::vector<long>& blocks);

/// The same for the kernels `before` and `after`.
void check_probes_around(const Log& log);

void check_nothing_lost(const Log& log);

}  // namespace cuprofile::test
