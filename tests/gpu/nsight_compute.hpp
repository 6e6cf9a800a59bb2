#pragma once

#include "tests/gpu/gpu_job.hpp"

namespace cuprofile::test {

/// Runs a command under Nsight Compute, without the shim. Gives the columns `method`, `metric` and `value`,
/// with a row for each launch and metric.
Table by_nsight_compute(const Strings& options, const Strings& command);

}  // namespace cuprofile::test
