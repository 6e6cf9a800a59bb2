#pragma once

#include <memory>
#include <string>

#include "shim/support/held_file.hpp"

namespace cuprofile {

/// The right to sample on a GPU, which one process of a host has until it ends. Null if another has it.
/// Throws `GpuError` if that cannot be told.
///
/// It is the name of an abstract socket, on which nothing listens. Unlike a lock file, that is shared by
/// users and by jobs with a /tmp of their own, and leaves nothing behind.
std::unique_ptr<HeldFile> claim_gpu(const std::string& uuid);

}  // namespace cuprofile
