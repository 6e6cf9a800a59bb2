#pragma once

namespace cuprofile::cli {

/// Adds libcuprofile_mpi.so to LD_PRELOAD. If it cannot, it says why, and the job runs without.
void preload_mpi_library();

}  // namespace cuprofile::cli
