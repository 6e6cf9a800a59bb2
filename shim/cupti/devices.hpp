#pragma once

#include <cuda_occupancy.h>

#include <map>
#include <mutex>
#include <optional>

#include "shim/cupti/events.hpp"

namespace cuprofile {

/// What the driver says of the GPUs that have contexts.
class Devices {
 public:
  /// Asks the driver, which is only sure to answer while the application itself is using the device.
  DeviceInfo describe(unsigned index);

  std::optional<cudaOccDeviceProp> limits(unsigned index) const;

 private:
  mutable std::mutex mutex_;
  std::map<unsigned, cudaOccDeviceProp> limits_;
};

/// Resident warps over the maximum, in thousandths. `carveout` is the percentage that the kernel asked for.
std::optional<std::uint16_t> theoretical_occupancy(const cudaOccDeviceProp& device, const KernelShape& kernel,
                                                   std::optional<int> carveout);

}  // namespace cuprofile
