#pragma once

#include "common/nvidia/library_search.hpp"

namespace cuprofile {

/// `open_cupti` for a process that may have no driver. There, and with the toolkit's stub, every call of
/// CUPTI 13.2 recurses until the stack overflows. So each candidate is first called in a forked child, and
/// passed over if that crashes. Not for the shim, which must not fork its host, and always has a driver.
FoundCupti open_cupti_guarded(const Environment& environment, int driver_version = 0);

}  // namespace cuprofile
