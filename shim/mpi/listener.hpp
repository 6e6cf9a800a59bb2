#pragma once

#include <cstdint>

// All that libcuprofile_mpi.so and the shim know of each other.
namespace cuprofile {

/// Called on the application's thread after each MPI call, with Unix nanoseconds. `name` lasts for good.
using MpiListener = void(const char* name, std::uint64_t start_ns, std::uint64_t end_ns) noexcept;

inline constexpr const char* mpi_listen_symbol = "cuprofile_mpi_listen";

}  // namespace cuprofile

/// Until it is called, and again in a forked child, MPI calls are only passed on.
extern "C" void cuprofile_mpi_listen(cuprofile::MpiListener* listener);
