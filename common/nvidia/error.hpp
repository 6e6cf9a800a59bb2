#pragma once

#include <stdexcept>
#include <string>

namespace cuprofile {

/// A call to CUPTI or the driver failed. The text names the call, the cause and, if there is one, the remedy.
class GpuError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// "cuptiX failed with error 35: ...", for a `CUptiResult`.
std::string describe_cupti_error(const char* call, int result);

}  // namespace cuprofile
