#pragma once

#include <array>
#include <cstdint>

#include "cli/doctor/child.hpp"

// The doctor's use of the CUDA driver, which is opened at run time. Call these only in a child.
namespace cuprofile::cli::doctor {

/// What a driver error means for the user.
enum class DriverFault : std::uint8_t {
  none,
  not_installed,
  stub,
  no_device,
  version_mismatch,
  fabric_not_ready,
  mps,
  device_taken,
  out_of_memory,
  no_jit,
  other,
};

/// The last call that was begun: the one that failed, hung or crashed.
struct DriverCall {
  FixedText<64> name;
  DriverFault fault = DriverFault::none;
  FixedText<512> error;
};

struct Device {
  FixedText<256> name;
  FixedText<48> uuid;
  FixedText<32> pci_bus_id;
  int major = 0;
  int minor = 0;
  int multiprocessors = 0;
  std::uint64_t memory_bytes = 0;
  bool exclusive = false;  ///< Its compute mode admits one process.
  bool mps = false;
};

struct Driver {
  FixedText<4096> library;
  int version = 0;  ///< 13000 for CUDA 13.0.
  DriverCall call;
  int device_count = 0;
  std::array<Device, 64> devices;
};

void examine_driver(Driver& driver);

/// The built-in kernel is `b[i] = a[32 * i]` on floats. Each warp's load takes 32 sectors where 4 would do.
struct BuiltInKernel {
  static constexpr const char* name = "cuprofile_strided_load";
  static constexpr unsigned blocks = 32;
  static constexpr unsigned threads = 256;
  static constexpr unsigned gld_incoherent = blocks * threads / 32 * (32 - 4);
};

void run_built_in_kernel(int device, DriverCall& call);

}  // namespace cuprofile::cli::doctor
