// Compiled once for each variant of the library.
#include <cupti_version.h>

#include <cstdint>

#include "tests/fake/cupti/cupti.hpp"
#include "tests/fake/faults.hpp"

bool fake::is_before_13() { return FAKE_CUPTI_VERSION < 130000; }
bool fake::is_newer_than_driver() { return FAKE_CUPTI_VERSION >= 130200; }

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  const int error = fake::injected_error("cuptiGetVersion", CUPTI_ERROR_UNKNOWN);
  if (error == 0) *version = FAKE_CUPTI_VERSION;
  return static_cast<CUptiResult>(error);
}
