#pragma once

#include <string>

namespace fake {

/// An ELF image whose call graph has the kernel call `cudaLaunchDeviceV2`.
std::string cubin_that_launches(const std::string& kernel);

/// One whose kernel has so many bytes of local memory.
std::string cubin_with_frame(const std::string& kernel, int bytes);

/// A module for sm_90 with a kernel that reads a flag in a loop, or only once.
std::string cubin_with_code(const std::string& kernel, bool polls);

}  // namespace fake
