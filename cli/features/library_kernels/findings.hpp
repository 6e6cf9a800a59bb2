#pragma once

#include <optional>

#include "cli/profile/finding.hpp"

namespace cuprofile::cli::library_kernels {

// Matrix products that leave the tensor cores unused, or starved: products.cpp.
std::optional<Finding> fp32_products(const Profile& profile);
std::optional<Finding> unaligned_products(const Profile& profile);

// Passes over memory that need not be made, or not so wide: memory_passes.cpp.
std::optional<Finding> layout_conversions(const Profile& profile);
std::optional<Finding> unfused_operations(const Profile& profile);
std::optional<Finding> promoted_to_double(const Profile& profile);

}  // namespace cuprofile::cli::library_kernels
