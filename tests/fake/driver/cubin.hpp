#pragma once

#include <string>

namespace fake {

/// An ELF image whose call graph has the kernel call `cudaLaunchDeviceV2`.
std::string cubin_that_launches(const std::string& kernel);

}  // namespace fake
