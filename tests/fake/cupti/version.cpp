// Compiled once for each variant of the library.
#include <cupti_version.h>

#include <cstdint>

#include "tests/fake/faults.hpp"

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  const int error = fake::injected_error("cuptiGetVersion", CUPTI_ERROR_UNKNOWN);
  if (error == 0) *version = FAKE_CUPTI_VERSION;
  return static_cast<CUptiResult>(error);
}
